package dev.weir.limit.internal.store;

import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Where the nodes share their budgets. In an outage its futures fail with {@code RedisUnavailableException}. */
public interface BudgetStore {

    /** Decides requests that share a slot. With {@code take}, it charges all of them or none; without, it only looks. */
    CompletableFuture<List<LimitResult>> decide(List<PermitRequest> requests, boolean take);

    /** Adds to a charge that was made or, with a negative change, refunds part of it. */
    CompletableFuture<?> settle(LimitResult charged, long change);

    CompletableFuture<?> reset(String key);

    /** Tells one listener how each budget stands after a call, if this store can have an outage. */
    default void onAnswer(Consumer<LimitResult> listener) {}

    /** Only keys of one slot can be decided in one atomic step. */
    int slot(String key);

    /** Returns the longest that a call waits for a silent store. */
    Duration timeout();
}
