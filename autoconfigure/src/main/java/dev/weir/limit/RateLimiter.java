package dev.weir.limit;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One named limit, with a budget for each key. It is thread-safe, and not for applications to implement.
 *
 * <p>A key is a string, number, UUID, enum, record, list or the like (see {@link dev.weir.KeyConverter}). Null is the
 * one budget of a limit that has no key. An unusable key or a negative cost throws {@link IllegalArgumentException} and
 * charges nothing. When Redis fails nothing is thrown: {@link OnRedisFailure} decides.
 *
 * <p>The blocking methods refuse to run on an event loop. Each has a twin that never blocks, and whose future does not
 * complete on a Redis thread.
 */
public interface RateLimiter {

    /** Takes one permit if there is one now. The argument is the key, also when it is a number. */
    default Decision tryAcquire(@Nullable Object key) {
        return tryAcquire(key, 1);
    }

    /** Takes {@code cost} permits if they are all there now. */
    Decision tryAcquire(@Nullable Object key, long cost);

    /**
     * Takes {@code cost} permits, waiting up to {@code maxWait} for them.
     *
     * @return an allowed decision
     * @throws RateLimitExceededException at once, if the wait would be longer
     * @throws RateLimiterUnavailableException if Redis is unavailable under {@link OnRedisFailure#DENY}
     * @throws java.util.concurrent.CancellationException if the thread is interrupted, which it stays
     */
    Decision acquire(@Nullable Object key, long cost, Duration maxWait);

    /** Returns whether one permit is there now, and how many are left. It takes none. */
    Decision peek(@Nullable Object key);

    /**
     * Replaces what an allowed decision was charged, as {@link RateLimited#finalCost()} does. Only the first call for
     * a decision counts, and one for a refusal does nothing.
     */
    void settle(Decision decision, long finalCost);

    /**
     * Forgets what a key has used, at the base rate and in every named tier. A plan that code supplies may count
     * elsewhere: reset it through {@link #withTier(Limit)}. Other nodes may go on refusing the key for 100 ms.
     *
     * @return false if Redis could not be reached, so that only this node forgot
     */
    boolean reset(@Nullable Object key);

    /** Returns this limiter at the rate of one of its tiers, or at its base rate if there is no such tier. */
    RateLimiter withTier(String tier);

    /** Returns this limiter as it is for a call whose {@link RateLimited#tier() tier} expression gives that limit. */
    RateLimiter withTier(Limit tier);

    /** The twin of {@link #tryAcquire(Object)}. */
    default CompletableFuture<Decision> tryAcquireAsync(@Nullable Object key) {
        return tryAcquireAsync(key, 1);
    }

    /** The twin of {@link #tryAcquire(Object, long)}. */
    CompletableFuture<Decision> tryAcquireAsync(@Nullable Object key, long cost);

    /** The twin of {@link #acquire}. A refusal fails the future, and cancelling the future ends the wait. */
    CompletableFuture<Decision> acquireAsync(@Nullable Object key, long cost, Duration maxWait);

    /** The twin of {@link #peek}. */
    CompletableFuture<Decision> peekAsync(@Nullable Object key);

    /** The twin of {@link #settle}. */
    CompletableFuture<Void> settleAsync(Decision decision, long finalCost);

    /** The twin of {@link #reset}. */
    CompletableFuture<Boolean> resetAsync(@Nullable Object key);
}
