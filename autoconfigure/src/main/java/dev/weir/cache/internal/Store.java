package dev.weir.cache.internal;

import dev.weir.cache.internal.Read.Claim;
import dev.weir.cache.internal.Read.Verdict;
import dev.weir.internal.redis.Args;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.SharedScript;
import java.nio.charset.StandardCharsets;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;

/** Entries in Redis: the Java side of the scripts that read, fill and lease them. */
final class Store {

    /** What a read does about a miss. */
    enum Mode {
        PEEK("peek"),
        /** Takes a fence, and serves an entry that is due for refresh. */
        FENCE("fence"),
        /** Takes a fence, also for an entry that is due for refresh. */
        FENCE_OR_REFRESH("fence"),
        LEASE("lease"),
        /** {@link #LEASE}, after {@link Verdict#BUSY}. */
        RETRY("retry");

        private final String word;

        Mode(String word) {
            this.word = word;
        }
    }

    enum Filled {
        STORED,
        SUPERSEDED,
        OUTAGE
    }

    static final Duration LEASE = Duration.ofSeconds(3);
    /** A leased fence is renewed with its lease. Any other must last through a load and its transaction. */
    private static final byte[] LEASED_FENCE_MILLIS = Args.of(10_000);

    private static final byte[] UNLEASED_FENCE_MILLIS = Args.of(120_000);
    private static final String PUT = "put";
    private static final Pattern TAG = Pattern.compile("[!-z~]{1,128}");
    private static final Verdict[] VERDICTS = Verdict.values();

    private final Layout layout;
    private final Stamps stamps;
    private final Channel channel;
    private final Invalidator invalidator;
    private final Time time;
    private final SharedScript glance;
    private final SharedScript read;
    private final SharedScript fill;
    private final SharedScript lease;
    /** Tokens must only differ from all others, on any node: a count from a random 64-bit start does that. */
    private final AtomicLong tokens = new AtomicLong(new SecureRandom().nextLong());

    Store(RedisGateway gateway, Layout layout, Stamps stamps, Channel channel, Invalidator invalidator, Time time) {
        this.layout = layout;
        this.stamps = stamps;
        this.channel = channel;
        this.invalidator = invalidator;
        this.time = time;
        this.glance = gateway.share(Script.of(Store.class, "glance.lua"));
        this.read = gateway.share(Script.of(Store.class, "common.lua", "read.lua"));
        this.fill = gateway.share(Script.of(Store.class, "common.lua", "fill.lua"));
        this.lease = gateway.share(Script.of(Store.class, "common.lua", "lease.lua"));
    }

    CompletableFuture<Read> read(View view, Address address, Mode mode) {
        return mode == Mode.PEEK ? peek(view, address) : read(view, view.shape(), address, mode, "any");
    }

    private CompletableFuture<Read> peek(View view, Address address) {
        Stamps.Held held = view.cache().policy().isLocal() ? stamps.take(layout.watched(address)) : null;
        long sent = time.nanos();
        List<byte[]> args = List.of(Args.of(view.shape()), Args.of(address.cache()));
        return run(glance, address, args).exceptionally(Store::noReply).thenCompose(reply -> {
            Read plain =
                    reply.isEmpty() ? Read.outage(address, held, sent) : Glance.judge(reply, address, held, sent, time);
            return plain != null
                    ? CompletableFuture.completedFuture(plain)
                    : read(view, view.shape(), address, Mode.PEEK, "any");
        });
    }

    /** Reads as if there were no entry, to replace one that could not be decoded. */
    CompletableFuture<Read> readIgnoringEntry(View view, Address address, Mode mode) {
        return read(view, view.shape(), address, mode, "none");
    }

    /** A put has a fence too, so that one which arrives late cannot undo what came after it. */
    CompletableFuture<Read> fencePut(View view, Address address) {
        return read(view, PUT, address, Mode.FENCE, "none");
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private CompletableFuture<Read> read(View view, String shape, Address address, Mode mode, String accept) {
        Stamps.Held held = stamps.take(layout.watched(address));
        long sent = time.nanos();
        byte[] token = Args.of(HexFormat.of().toHexDigits(tokens.incrementAndGet()));
        byte[] refresh = Args.of(
                mode == Mode.FENCE ? 0 : view.cache().policy().refreshAfter().toMillis());
        byte[] hold = mode == Mode.LEASE ? LEASED_FENCE_MILLIS : UNLEASED_FENCE_MILLIS;
        List<byte[]> args = arguments(shape, address);
        Collections.addAll(args, Args.of(mode.word), Args.of(accept), time.nowForScript());
        Collections.addAll(args, token, refresh, Args.of(LEASE.toMillis()), hold);
        return run(read, address, args).exceptionally(Store::noReply).thenCompose(reply -> {
            if (reply.isEmpty()) {
                if (mode == Mode.LEASE || mode == Mode.RETRY) {
                    // A script that timed out may still take the lease, for which every node would then wait.
                    onLease(view, address, token, Args.of("release"));
                }
                return CompletableFuture.completedFuture(Read.outage(address, held, sent));
            }
            Verdict verdict = VERDICTS[((Long) reply.get(0)).intValue()];
            if (verdict == Verdict.OTHER_TAGS) {
                return read(view, shape, adopt(address, (byte[]) reply.get(1)), mode, "own");
            }
            if (reply.size() > 4 && reply.get(4) != null) {
                view.cache().stats().corrupt.increment();
            }
            Claim claim = reply.size() > 5 && reply.get(5) instanceof byte[] fence ? new Claim(fence, token) : null;
            byte[] entry = (byte[]) reply.get(1);
            byte[] holder = reply.size() > 6 ? (byte[]) reply.get(6) : null;
            return CompletableFuture.completedFuture(new Read(
                    verdict, address, held, sent, entry, (Long) reply.get(2), (Long) reply.get(3), claim, holder));
        });
    }

    private static List<Object> noReply(Throwable failure) {
        Futures.requireOutage(failure);
        return List.of();
    }

    /** An entry with more tags than its reader knows, as with the injected API, is checked against them all. */
    private static Address adopt(Address address, byte[] storedTags) {
        List<String> tags = List.of(new String(storedTags, StandardCharsets.ISO_8859_1).split(" ", -1));
        boolean usable = tags.size() <= Address.MAX_TAGS
                && tags.stream().allMatch(TAG.asMatchPredicate())
                && tags.containsAll(address.tags());
        return usable ? address.withTags(tags) : address;
    }

    CompletableFuture<Filled> fill(View view, Read claimed, byte[] json, long ttlMillis) {
        return filled(run(fill, claimed.address(), fillArguments(view, claimed, json, ttlMillis)));
    }

    /** Replaces an entry or, if the fence is gone, removes it. */
    CompletableFuture<Filled> put(View view, Read claimed, byte[] json, long ttlMillis) {
        Target target = layout.entry(claimed.address());
        List<byte[]> args = fillArguments(view, claimed, json, ttlMillis);
        Collections.addAll(args, channel.name(), channel.message(List.of(target)));
        return filled(run(fill, claimed.address(), args).whenComplete((reply, failure) -> {
            if (failure == null) {
                stamps.breakStamp(target.id());
            } else {
                invalidator.missed(target);
            }
        }));
    }

    private List<byte[]> fillArguments(View view, Read claimed, byte[] json, long ttlMillis) {
        long keep = ttlMillis + view.cache().policy().staleIfError().toMillis();
        List<byte[]> args = arguments(view.shape(), claimed.address());
        Collections.addAll(args, claim(claimed).fence(), Args.of(ttlMillis), Args.of(keep), time.nowForScript(), json);
        return args;
    }

    private CompletableFuture<Filled> filled(CompletableFuture<List<Object>> call) {
        return call.handle((reply, failure) -> {
            if (failure != null) {
                Futures.requireOutage(failure);
                return Filled.OUTAGE;
            }
            channel.published(reply.get(1));
            return reply.get(0).equals(1L) ? Filled.STORED : Filled.SUPERSEDED;
        });
    }

    /** Gives false once the lease is known to be lost. */
    CompletableFuture<Boolean> renew(View view, Read claimed) {
        return onLease(view, claimed, Args.of("renew"), Args.of(LEASE.toMillis()), LEASED_FENCE_MILLIS);
    }

    /**
     * Ends a load that stores nothing.
     *
     * @param discardEntry whether the load has shown the old entry, if any, to be out of date
     */
    CompletableFuture<?> release(View view, Read claimed, boolean discardEntry) {
        if (discardEntry && claimed.entry() != null && claimed.claim() != null) {
            return onLease(view, claimed, Args.of("discard"), claim(claimed).fence());
        }
        return claimed.verdict() == Verdict.LEASED ? onLease(view, claimed, Args.of("release")) : Futures.DONE;
    }

    private CompletableFuture<Boolean> onLease(View view, Read claimed, byte[]... action) {
        return onLease(view, claimed.address(), claim(claimed).token(), action);
    }

    private CompletableFuture<Boolean> onLease(View view, Address address, byte[] token, byte[]... action) {
        List<byte[]> args = new ArrayList<>(List.of(Args.of(view.shape()), token));
        Collections.addAll(args, action);
        // A lease lapses by itself, so a failure here is no reason to fail the call.
        return run(lease, address, args)
                .handle((reply, failure) -> failure != null || reply.get(0).equals(1L));
    }

    private CompletableFuture<List<Object>> run(SharedScript script, Address address, List<byte[]> args) {
        return invalidator.afterBacklog(address.partition(), () -> script.run(layout.keys(address), args));
    }

    private static List<byte[]> arguments(String shape, Address address) {
        List<byte[]> args = new ArrayList<>(10);
        args.add(Args.of(shape));
        args.add(Args.of(address.cache()));
        args.add(address.joinedTags());
        return args;
    }

    private static Claim claim(Read claimed) {
        return Objects.requireNonNull(claimed.claim());
    }
}
