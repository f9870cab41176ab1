package dev.weir.limit.internal.store;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.weir.limit.OnRedisFailure;
import dev.weir.limit.internal.decision.KeyedLimit;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.LimitClock;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.rate.Ban;
import dev.weir.limit.internal.rate.LimitSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Decides limits in memory during an outage, by each limit's failure policy. For {@code LOCAL} it keeps a bucket per
 * key, counts this node's calls in progress, and obeys the blocks that it knows of. The buckets outlast an outage, so that a Redis which comes and goes does not hand out a fresh burst each time.
 */
public final class LocalBudgets {
    private static final int MAX_KEYS = 100_000;
    private static final long RETRY_AFTER_OVERLOAD_MICROS = 1_000_000;

    private final Cache<String, LocalBucket.Charges> charges =
            Caffeine.newBuilder().maximumSize(MAX_KEYS).executor(Runnable::run).build();
    private final LimitClock clock;
    private final LastKnown known;
    private final LocalBans bans = new LocalBans();
    private final HeldPermits held;

    public LocalBudgets(LimitClock clock, HeldPermits held) {
        this.clock = clock;
        this.known = new LastKnown(clock::local);
        this.held = held;
    }

    /** Takes note of what Redis said of a budget. Under a block, its figures are the block's. */
    public void learn(LimitResult answer) {
        if (policy(answer.request()) == OnRedisFailure.LOCAL
                && answer.request().spec().isMetered()
                && !answer.isBlocked()) {
            known.learn(answer);
        }
    }

    /** Takes note of whether Redis found a call's key blocked. */
    public void learnBlock(LimitResult answer) {
        if (answer.source() == LimitResult.Source.STORE
                && answer.request().limit().looksForBlocks()) {
            bans.learn(answer.request().of(), answer.blockedFor(), clock.local());
        }
    }

    /** With {@code take}, it makes all the charges or none. */
    public List<LimitResult> decide(List<PermitRequest> requests, boolean take) {
        return decide(requests, take, LocalBudgets::policy, false);
    }

    /** As {@link #decide}, but {@code LOCAL} refuses: a flood of calls must not be a way round a limit. */
    public List<LimitResult> decideInOverload(List<PermitRequest> requests) {
        return decide(requests, false, LocalBudgets::policy, true);
    }

    synchronized List<LimitResult> decide(
            List<PermitRequest> requests,
            boolean take,
            Function<PermitRequest, OnRedisFailure> policy,
            boolean overload) {
        long now = clock.local();
        List<LimitResult> results = new ArrayList<>(requests.size());
        for (PermitRequest request : requests) {
            results.add(
                    !request.needsStore()
                            ? LimitResult.ofSettings(request)
                            : switch (policy.apply(request)) {
                                case LOCAL -> judge(request, overload, now);
                                case ALLOW -> LimitResult.allowing(request);
                                case DENY ->
                                    request.spec().isUnlimited()
                                            ? LimitResult.allowing(request)
                                            : LimitResult.denying(request);
                            });
        }
        countRefusals(results, now);
        results.replaceAll(result -> withBlock(result, now));
        if (take && results.stream().noneMatch(LimitResult::refuses)) {
            results.replaceAll(result ->
                    result.source() == LimitResult.Source.LOCAL && result.fits() ? charge(result, now) : result);
        }
        return results;
    }

    private LimitResult judge(PermitRequest request, boolean overload, long now) {
        LimitSpec spec = request.spec();
        if (spec.isUnlimited()) {
            return LimitResult.ofSettings(request).with(request, LimitResult.Source.LOCAL);
        }
        if (spec.isConcurrent()) {
            long free = overload ? 0 : spec.size() - held.count(request.key());
            return LimitResult.ofPermits(
                    request, overload ? LimitResult.Source.OVERLOAD : LimitResult.Source.LOCAL, free > 0, free);
        }
        LocalBucket bucket = bucket(request, now);
        return overload ? bucket.refuse(RETRY_AFTER_OVERLOAD_MICROS) : bucket.judge();
    }

    /** Counts one refusal towards each limit's ban, unless the call will ask again. */
    private void countRefusals(List<LimitResult> results, long now) {
        NamedLimit counted = null;
        for (LimitResult result : results) {
            PermitRequest request = result.request();
            Ban ban = request.ban();
            if (ban != null
                    && result.source() == LimitResult.Source.LOCAL
                    && result.outlasts(request.patienceMicros())
                    && request.limit() != counted
                    && bans.blockedFor(request.of(), now) == 0) {
                bans.countRefusal(request.of(), ban, now);
                counted = request.limit();
            }
        }
    }

    private LimitResult withBlock(LimitResult result, long now) {
        boolean local = result.source() == LimitResult.Source.LOCAL || result.source() == LimitResult.Source.OVERLOAD;
        return local ? result.withBlock(bans.blockedFor(result.request().of(), now)) : result;
    }

    public synchronized void block(KeyedLimit key, long micros) {
        bans.block(key, micros, clock.local());
    }

    public void unblock(KeyedLimit key) {
        bans.forget(LocalBans.id(key));
    }

    Map<String, Long> blocks(NamedLimit limit) {
        return bans.blocks(limit, clock.local());
    }

    /** Adds to a charge that was made here or, with a negative change, refunds part of it. */
    public synchronized void settle(LimitResult charged, long change) {
        LocalBucket bucket = bucket(charged.request(), clock.local());
        if (change > 0) {
            bucket.add(change);
        } else {
            bucket.refund(-change, Objects.requireNonNull(charged.receipt()).duplicate());
        }
        charges.put(charged.request().key(), bucket.charges());
    }

    public void reset(String key) {
        charges.invalidate(key);
        known.forget(key);
        bans.forget(key);
    }

    Stream<String> keys() {
        return Stream.concat(charges.asMap().keySet().stream(), bans.ids().stream());
    }

    public void resetAll() {
        charges.invalidateAll();
        known.forgetAll();
        bans.forgetAll();
        held.forget(key -> true);
    }

    private LimitResult charge(LimitResult judged, long now) {
        PermitRequest request = judged.request();
        if (request.spec().isUnlimited()) {
            return judged;
        }
        if (request.spec().isConcurrent()) {
            held.add(judged);
            return LimitResult.ofPermits(request, judged.source(), true, judged.remaining() - 1);
        }
        LocalBucket bucket = bucket(request, now);
        LimitResult charged = bucket.charge(judged.delay());
        charges.put(request.key(), bucket.charges());
        return charged;
    }

    private LocalBucket bucket(PermitRequest request, long now) {
        return new LocalBucket(request, known.of(request.key(), now), charges.getIfPresent(request.key()), now);
    }

    private static OnRedisFailure policy(PermitRequest request) {
        return request.limit().policy().onRedisFailure();
    }
}
