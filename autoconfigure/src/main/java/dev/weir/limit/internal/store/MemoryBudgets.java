package dev.weir.limit.internal.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.async.Futures;
import dev.weir.limit.OnRedisFailure;
import dev.weir.limit.internal.decision.KeyedLimit;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.LimitClock;
import dev.weir.limit.internal.model.NamedLimit;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The budgets of a node that runs without Redis. Each limit is a bucket of its size and rate. */
public final class MemoryBudgets implements BudgetStore {
    private final HeldPermits held = new HeldPermits();
    private final LocalBudgets buckets;

    public MemoryBudgets(LimitClock clock) {
        this.buckets = new LocalBudgets(clock, held);
    }

    @Override
    public CompletableFuture<List<LimitResult>> decide(List<PermitRequest> requests, boolean take) {
        return completedFuture(buckets.decide(requests, take, request -> OnRedisFailure.LOCAL, false).stream()
                .map(made -> made.with(made.request(), LimitResult.Source.STORE))
                .toList());
    }

    @Override
    public CompletableFuture<?> settle(LimitResult charged, long change) {
        buckets.settle(charged, change);
        return Futures.DONE;
    }

    @Override
    public CompletableFuture<?> renew(PermitRequest request) {
        return Futures.DONE;
    }

    @Override
    public CompletableFuture<?> release(PermitRequest request) {
        held.remove(Objects.requireNonNull(request.permit()));
        return Futures.DONE;
    }

    @Override
    public CompletableFuture<?> reset(String key) {
        buckets.reset(key);
        if (held.count(key) > 0) {
            held.forget(key::equals);
        }
        return Futures.DONE;
    }

    @Override
    public CompletableFuture<?> block(KeyedLimit key, List<String> budgetKeys, long micros) {
        buckets.block(key, micros);
        return Futures.DONE;
    }

    @Override
    public CompletableFuture<?> unblock(KeyedLimit key, List<String> budgetKeys) {
        buckets.unblock(key);
        return Futures.DONE;
    }

    @Override
    public CompletableFuture<Map<String, Long>> blocks(NamedLimit limit) {
        return completedFuture(buckets.blocks(limit));
    }

    @Override
    public int slot(String key) {
        return 0;
    }

    @Override
    public Duration timeout() {
        return Duration.ZERO;
    }

    public Stream<String> keys() {
        return Stream.concat(buckets.keys(), held.keys().stream());
    }
}
