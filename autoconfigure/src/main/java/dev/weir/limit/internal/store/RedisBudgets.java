package dev.weir.limit.internal.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.async.Futures;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.ScriptReply;
import dev.weir.internal.redis.SharedScript;
import dev.weir.internal.redis.Traffic;
import dev.weir.limit.Algorithm;
import dev.weir.limit.internal.decision.KeyedLimit;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.LimitClock;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.rate.LimitSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The budgets in Redis, which {@code limit.lua} decides. */
public final class RedisBudgets implements BudgetStore {

    private static final Script SCRIPT = Script.of(
            RedisBudgets.class,
            "clock.lua",
            "common.lua",
            "bucket.lua",
            "sliding-log.lua",
            "sliding-window.lua",
            "fixed-window.lua",
            "concurrent.lua",
            "unlimited.lua",
            "ban.lua",
            "limit.lua");

    /** A member of a sliding log takes Redis about a microsecond. A call that writes more than this is a long one. */
    private static final long MOST_MEMBERS_IN_SHORT_CALL = 100;

    private final RedisGateway gateway;
    private final SharedScript shortCalls;

    /** These have a queue of their own, so that other limits do not wait for all of them. */
    private final SharedScript longCalls;

    /** So have renewals, which come all at once. */
    private final SharedScript renewals;

    private final RedisBlocks blocks;
    private final LimitCodec codec;
    private final Prefetcher prefetcher;
    private volatile Consumer<LimitResult> listener = result -> {};

    /** Like calls in one round trip share an answer, and the listener needs it once. A race here only repeats it. */
    private @Nullable Object lastAnswer;

    public RedisBudgets(RedisGateway gateway, LimitClock clock) {
        this.gateway = gateway;
        this.shortCalls = gateway.share(SCRIPT, Traffic.LIMITS);
        this.longCalls = gateway.share(SCRIPT, Traffic.LIMITS);
        this.renewals = gateway.share(SCRIPT, Traffic.LIMITS);
        this.blocks = new RedisBlocks(gateway, clock);
        this.codec = new LimitCodec(clock);
        this.prefetcher = new Prefetcher(clock, requests -> ask(requests, true));
    }

    @Override
    public CompletableFuture<List<LimitResult>> decide(List<PermitRequest> requests, boolean take) {
        return take && Prefetcher.appliesToAny(requests) ? prefetcher.take(requests) : ask(requests, take);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The call does not wait for its ban to be listed.
    private CompletableFuture<List<LimitResult>> ask(List<PermitRequest> requests, boolean take) {
        List<String> keys = new ArrayList<>(requests.size());
        List<byte[]> args = new ArrayList<>(requests.size());
        long members = 0;
        for (PermitRequest request : requests) {
            members += take ? request.logMembers() : 0;
            keys.add(request.key());
            args.add(codec.encode(take ? LimitCodec.TAKE : LimitCodec.PEEK, request, request.cost(), null));
        }
        for (int i = 0; i < requests.size(); i++) {
            if (LimitCodec.looksForBlock(args.get(i))) {
                keys.add(requests.get(i).blockKey());
            }
        }
        return run(keys, args, members).thenApply(reply -> {
            boolean repeated = reply.get(0) == lastAnswer;
            lastAnswer = reply.get(0);
            List<LimitResult> results = new ArrayList<>(requests.size());
            for (int i = 0; i < requests.size(); i++) {
                byte[] element = (byte[]) reply.get(i);
                LimitResult result = LimitCodec.decode(requests.get(i), args.get(i), element);
                if (result.isBlocked() && LimitCodec.beganBan(element)) {
                    blocks.list(result.request().of(), result.blockedFor());
                }
                results.add(result);
                if (!repeated) {
                    listener.accept(result);
                }
            }
            return results;
        });
    }

    @Override
    public CompletableFuture<?> settle(LimitResult made, long change) {
        PermitRequest request = made.request();
        long members = request.spec().algorithm() == Algorithm.SLIDING_LOG
                ? Math.min(Math.abs(change), LimitSpec.MAX_LOG_COUNT)
                : 0;
        byte[] arg = codec.encode(LimitCodec.SETTLE, request, change, made.receipt());
        return run(List.of(request.key()), List.of(arg), members).thenAccept(reply -> {
            LimitResult settled = LimitCodec.decode(request, arg, (byte[]) reply.get(0));
            listener.accept(settled);
            if (settled.remaining() == 0) {
                dropStock(request.key()); // A debt refuses further calls.
            }
        });
    }

    @Override
    public CompletableFuture<?> renew(PermitRequest held) {
        return renewals.run(List.of(held.key()), List.of(codec.encode(LimitCodec.SETTLE, held, 1, null)));
    }

    @Override
    public CompletableFuture<?> release(PermitRequest held) {
        return shortCalls.run(List.of(held.key()), List.of(codec.encode(LimitCodec.SETTLE, held, -1, null)));
    }

    @Override
    public CompletableFuture<List<Object>> reset(String key) {
        // Deleting a full log takes about a tenth of the time to write it.
        return run(
                List.of(key),
                List.of(new byte[] {LimitCodec.RESET}),
                key.contains(":sl:") ? LimitSpec.MAX_LOG_COUNT / 10 : 0);
    }

    @Override
    public CompletableFuture<?> block(KeyedLimit key, List<String> budgetKeys, long micros) {
        return blocks.block(key, budgetKeys, micros);
    }

    @Override
    public CompletableFuture<?> unblock(KeyedLimit key, List<String> budgetKeys) {
        return Futures.all(RedisBlocks.keysOf(key, budgetKeys).stream()
                .map(blockKey -> reset(blockKey)
                        .thenCompose(deleted -> new ScriptReply(deleted).number() == 0
                                ? completedFuture(true)
                                : blocks.unlist(key).thenApply(done -> true)))
                .toList());
    }

    @Override
    public CompletableFuture<Map<String, Long>> blocks(NamedLimit limit) {
        return blocks.read(limit);
    }

    @Override
    public void onAnswer(Consumer<LimitResult> listener) {
        this.listener = listener;
    }

    @Override
    public void dropStock(String key) {
        prefetcher.forget(key);
    }

    @Override
    public void dropAllStock() {
        prefetcher.forgetAll();
    }

    private CompletableFuture<List<Object>> run(List<String> keys, List<byte[]> args, long members) {
        return (members > MOST_MEMBERS_IN_SHORT_CALL ? longCalls : shortCalls).run(keys, args, members);
    }

    @Override
    public int slot(String key) {
        return gateway.slot(key);
    }

    @Override
    public Duration timeout() {
        return gateway.timeout();
    }
}
