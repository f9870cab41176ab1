package dev.weir.limit.internal.store;

import dev.weir.limit.internal.decision.KeyedLimit;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.EncodedKey;
import dev.weir.limit.internal.model.NamedLimit;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Where the nodes share their budgets. In an outage its futures fail with {@code RedisUnavailableException}. */
public interface BudgetStore {

    /**
     * Decides requests that share a slot. With {@code take}, it charges all of them or none; without, it only looks.
     */
    CompletableFuture<List<LimitResult>> decide(List<PermitRequest> requests, boolean take);

    /** Charges permits, whether they fit or not. With a negative change, it refunds part of the receipt's charge. */
    CompletableFuture<LimitResult> settle(PermitRequest request, long change, @Nullable ByteBuffer receipt);

    /** Gives a call's permit a new lease, even if the store has lost it. */
    default CompletableFuture<?> renew(PermitRequest held) {
        return settle(held, 1, null);
    }

    default CompletableFuture<?> release(PermitRequest held) {
        return settle(held, -1, null);
    }

    CompletableFuture<?> reset(String key);

    /** Blocks a key, on each of these budgets, for at least this long. */
    CompletableFuture<?> block(KeyedLimit key, List<String> budgetKeys, long micros);

    /** Lifts a key's block, and forgets its refusals. */
    CompletableFuture<?> unblock(KeyedLimit key, List<String> budgetKeys);

    /** Returns the microseconds until each of a limit's blocks ends, by {@link EncodedKey#orNoKey}. */
    CompletableFuture<Map<String, Long>> blocks(NamedLimit limit);

    /** Gives up the permits of these budgets that this node has taken in advance, and any order for more. */
    default void dropStock(List<String> budgetKeys) {}

    /** Forgets all that this node keeps in its own memory. */
    void forgetLocalState();

    /** Only keys of one slot can be decided in one atomic step. */
    int slot(String key);

    /** Returns the longest that a call waits for a silent store. */
    Duration timeout();
}
