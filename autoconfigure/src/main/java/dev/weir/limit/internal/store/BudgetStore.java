package dev.weir.limit.internal.store;

import dev.weir.limit.internal.decision.KeyedLimit;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.EncodedKey;
import dev.weir.limit.internal.model.NamedLimit;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Where the nodes share their budgets. In an outage its futures fail with {@code RedisUnavailableException}. */
public interface BudgetStore {

    /** Decides requests that share a slot. With {@code take}, it charges all of them or none; without, it only looks. */
    CompletableFuture<List<LimitResult>> decide(List<PermitRequest> requests, boolean take);

    /** Adds to a charge that was made or, with a negative change, refunds part of it. */
    CompletableFuture<?> settle(LimitResult charged, long change);

    /** Gives a call's permit a new lease, even if the store has lost it. */
    CompletableFuture<?> renew(PermitRequest held);

    CompletableFuture<?> release(PermitRequest held);

    CompletableFuture<?> reset(String key);

    /** Blocks a key, on each of these budgets, for at least this long. */
    CompletableFuture<?> block(KeyedLimit key, List<String> budgetKeys, long micros);

    /** Lifts a key's block, and forgets its refusals. */
    CompletableFuture<?> unblock(KeyedLimit key, List<String> budgetKeys);

    /** Returns the microseconds until each of a limit's blocks ends, by {@link EncodedKey#orNoKey}. */
    CompletableFuture<Map<String, Long>> blocks(NamedLimit limit);

    /** Tells one listener how each budget stands after a call, if this store can have an outage. */
    default void onAnswer(Consumer<LimitResult> listener) {}

    /** Forgets the permits that this node has prefetched for a key, if this store prefetches. */
    default void dropStock(String key) {}

    default void dropAllStock() {}

    /** Only keys of one slot can be decided in one atomic step. */
    int slot(String key);

    /** Returns the longest that a call waits for a silent store. */
    Duration timeout();
}
