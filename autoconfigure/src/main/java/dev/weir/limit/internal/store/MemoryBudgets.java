package dev.weir.limit.internal.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.async.Futures;
import dev.weir.limit.OnRedisFailure;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The budgets of a node that runs without Redis. Each limit is a bucket of its size and rate. */
public final class MemoryBudgets implements BudgetStore {
    private final LocalBudgets buckets;

    public MemoryBudgets(@Nullable Clock testClock) {
        this.buckets = new LocalBudgets(testClock);
    }

    @Override
    public CompletableFuture<List<LimitResult>> decide(List<PermitRequest> requests, boolean take) {
        return completedFuture(buckets.decide(requests, take, request -> OnRedisFailure.LOCAL, false).stream()
                .map(made -> new LimitResult(
                        made.request(),
                        LimitResult.Source.STORE,
                        made.retry(),
                        made.delay(),
                        made.remaining(),
                        made.untilFull(),
                        made.untilMore(),
                        made.receipt()))
                .toList());
    }

    @Override
    public CompletableFuture<?> settle(LimitResult charged, long change) {
        buckets.settle(charged, change);
        return Futures.DONE;
    }

    @Override
    public CompletableFuture<?> reset(String key) {
        buckets.reset(key);
        return Futures.DONE;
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
        return buckets.keys();
    }
}
