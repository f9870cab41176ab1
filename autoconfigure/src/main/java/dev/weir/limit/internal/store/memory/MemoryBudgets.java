package dev.weir.limit.internal.store.memory;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.async.Futures;
import dev.weir.limit.OnRedisFailure;
import dev.weir.limit.internal.decision.KeyedLimit;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.LimitClock;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.rate.Ban;
import dev.weir.limit.internal.store.BudgetStore;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Decides limits in memory as {@code limit.lua} does in Redis. Without Redis it is the store. With Redis it follows the
 * answers, so that an outage starts from where each budget stood and hands out no fresh one.
 */
public final class MemoryBudgets implements BudgetStore {

    private final KeyStates states = new KeyStates();
    private final MemoryBlocks blocks = new MemoryBlocks(states);
    private final HeldPermits held = new HeldPermits();
    private final LimitClock clock;

    public MemoryBudgets(LimitClock clock) {
        this.clock = clock;
    }

    /** Returns the permits of this node's calls, which are all that a concurrency bound counts here. */
    public HeldPermits held() {
        return held;
    }

    /**
     * Takes note of what Redis said of a budget. Under a block, its figures are the block's.
     *
     * @param withBlock whether Redis looked for a block
     */
    public synchronized void learn(LimitResult answer, boolean withBlock) {
        PermitRequest request = answer.request();
        if (request.limit().policy().onRedisFailure() != OnRedisFailure.LOCAL) {
            return;
        }
        if (withBlock) {
            blocks.learn(answer, clock.micros());
        }
        if (request.spec().isMetered() && !answer.isBlocked()) {
            Budget.learn(states, answer, clock);
        }
    }

    @Override
    public CompletableFuture<List<LimitResult>> decide(List<PermitRequest> requests, boolean take) {
        return completedFuture(decide(requests, take, LimitResult.Source.STORE));
    }

    /** With {@code take}, it makes all the charges or none. The results name {@code source} as who decided. */
    public synchronized List<LimitResult> decide(
            List<PermitRequest> requests, boolean take, LimitResult.Source source) {
        long now = clock.micros();
        Map<String, Budget> budgets = new HashMap<>();
        List<LimitResult> results = new ArrayList<>(requests.size());
        for (PermitRequest request : requests) {
            if (request.spec().isMetered()) {
                results.add(budgets.computeIfAbsent(request.key(), key -> new Budget(states, request, clock, now))
                        .judge(source));
            } else {
                results.add(judgeUnmetered(request, source));
            }
        }
        countRefusals(results, now);
        results.replaceAll(
                result -> result.withBlock(blocks.blockedFor(result.request().blockKey(), now)));
        if (take) {
            budgets.values().forEach(Budget::saveIfChanged);
        }
        if (take && results.stream().noneMatch(LimitResult::refuses)) {
            results.replaceAll(result ->
                    result.fits() ? charge(result, budgets.get(result.request().key())) : result);
        }
        return results;
    }

    private LimitResult judgeUnmetered(PermitRequest request, LimitResult.Source source) {
        if (request.spec().isUnlimited()) {
            return LimitResult.ofSettings(request).with(request, source);
        }
        long free = request.spec().size() - held.count(request.key());
        return LimitResult.ofPermits(request, source, free > 0, free);
    }

    /** Counts one refusal towards each block, unless the call will ask again. */
    private void countRefusals(List<LimitResult> results, long now) {
        Set<String> counted = new HashSet<>();
        for (LimitResult result : results) {
            PermitRequest request = result.request();
            Ban ban = request.ban();
            if (ban != null
                    && result.outlasts(request.patienceMicros())
                    && blocks.blockedFor(request.blockKey(), now) == 0
                    && counted.add(request.blockKey())) {
                blocks.countRefusal(request.of(), request.blockKey(), ban, now);
            }
        }
    }

    private LimitResult charge(LimitResult judged, @Nullable Budget budget) {
        if (judged.request().permit() != null) {
            held.add(judged);
            return LimitResult.ofPermits(judged.request(), judged.source(), true, judged.remaining() - 1);
        }
        return budget == null ? judged : budget.charge(judged);
    }

    /** The permit of a concurrency bound needs nothing more: it counts for as long as it is {@link #held}. */
    @Override
    public synchronized CompletableFuture<LimitResult> settle(
            PermitRequest request, long change, @Nullable ByteBuffer receipt) {
        return completedFuture(
                request.spec().isMetered() ? budget(request).settle(change, receipt) : LimitResult.ofSettings(request));
    }

    /** Returns the permits of a budget that are in use and that Redis does not know of. */
    public synchronized long chargedHere(PermitRequest request) {
        return budget(request).chargedHere();
    }

    /** Takes note that Redis has been charged those too. */
    public synchronized void chargedToRedis(PermitRequest request) {
        budget(request).forgetWhatWasChargedHere();
    }

    private Budget budget(PermitRequest request) {
        return new Budget(states, request, clock, clock.micros());
    }

    @Override
    public synchronized CompletableFuture<?> reset(String key) {
        states.remove(key);
        return Futures.DONE;
    }

    @Override
    public synchronized CompletableFuture<?> block(KeyedLimit key, List<String> budgetKeys, long micros) {
        key.blockKeys(budgetKeys).forEach(blockKey -> blocks.block(key, blockKey, micros, clock.micros()));
        return Futures.DONE;
    }

    @Override
    public synchronized CompletableFuture<?> unblock(KeyedLimit key, List<String> budgetKeys) {
        key.blockKeys(budgetKeys).forEach(states::remove);
        return Futures.DONE;
    }

    @Override
    public CompletableFuture<Map<String, Long>> blocks(NamedLimit limit) {
        return completedFuture(blocks.list(limit, clock.micros()));
    }

    /** Frees the memory of budgets that are full again, and of blocks that have ended. */
    public void removeIdle() {
        states.removeIdle(clock.micros());
    }

    @Override
    public synchronized void forgetLocalState() {
        states.removeIdle(Long.MAX_VALUE);
        held.all().forEach(held::remove);
    }

    @Override
    public int slot(String key) {
        return 0;
    }

    @Override
    public Duration timeout() {
        return Duration.ZERO;
    }
}
