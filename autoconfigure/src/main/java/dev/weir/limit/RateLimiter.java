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
 *
 * <p>Where the limit has {@link RateLimited#concurrent() concurrent}, an allowed call counts as in progress until you
 * {@link #release} its decision.
 *
 * <p>A call from code adds headers to an HTTP reply only when its refusal is thrown.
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
     * Ends a call under a concurrency bound. Call it in a {@code finally} block. For any other decision, or again, it
     * does nothing.
     *
     * <p>A decision that is dropped without this ends once it is garbage-collected, after 3 s at the earliest. On a
     * quiet node, Weir brings a minor collection forward for that, once a minute at most. If the node's code has never
     * released a decision of this limit, its calls then end as soon as they are decided, until it does.
     */
    void release(Decision decision);

    /**
     * Refuses all of a key's calls to this limit, on all nodes and every tier, for a time. {@link #reset} lifts a
     * block.
     *
     * <ul>
     *   <li>A blocked key is charged nothing. Its {@code retryAfter} covers both the block and the budget.
     *   <li>A new block never shortens an existing one. It also stops calls that are already waiting, which check once
     *       more at their turn.
     *   <li>A limit that is disabled or in shadow blocks nobody.
     *   <li>To save work, a limit with neither {@code ban} nor {@code outbound} does not normally look for blocks.
     *       There this method takes 0.7 s, to tell all nodes to look. They do so until a minute after the block ends.
     * </ul>
     *
     * <p>A ban blocks a key by itself, in the same way. With {@code ban: { after: 3/1h, duration: 15m }} under
     * {@code weir.limits.<name>}, a key may be refused three times in any hour, and its fourth refusal blocks it for 15
     * minutes.
     *
     * <ul>
     *   <li>Only this limit's own refusals count. Those during a block do not, nor do those by a rate of {@code 0/s}.
     *       After a block, the count starts again from zero.
     *   <li>If the limit has no key but several budgets, each budget counts its own refusals.
     *   <li>Calls on an {@code unlimited} tier of such a limit take a round trip too, to look for a block.
     * </ul>
     *
     * @param duration up to ten years; zero does nothing
     * @return false if Redis did not confirm it. The outcome is then unknown, as a command that timed out may still
     *     run. This node blocks the key during the outage in any case
     */
    boolean block(@Nullable Object key, Duration duration);

    /**
     * Replaces the limit for every key, until the override expires or is removed. It reaches all nodes within a second,
     * and holds for nodes that start later. Calls pay no round trip for it.
     *
     * <ul>
     *   <li>It replaces the rate of every tier, even {@code unlimited}, and all the rates of a limiter that has
     *       several.
     *   <li>A rate of a day or more is a quota, and stays in force beside an override of another period. So
     *       {@code 100/1m} slows a monthly plan down and does not lift it. To raise the quota, override it with a
     *       monthly rate or with {@code unlimited}.
     *   <li>It also enforces a limit that is disabled or in shadow. {@code condition} and {@code paths} still choose
     *       the calls.
     *   <li>It keeps the limit's algorithm and zone, unless it names its own. Its capacity is its own count, unless it
     *       names one.
     *   <li>{@link Limit#concurrent} overrides only the concurrency bound, and a rate leaves that alone. The limit must
     *       have a bound already, and {@code concurrent: unlimited} is enough.
     *   <li>Calls that are already waiting keep their turns, unless the override is {@code 0/s}.
     * </ul>
     *
     * @param ttl from a millisecond to a year
     * @return false if Redis did not confirm it. The outcome is then unknown, as a command that timed out may still run
     * @throws IllegalArgumentException if the limit or the ttl cannot be used. Nothing is changed
     * @throws IllegalStateException if the application has 1,000 other overrides. Nothing is changed
     */
    boolean override(Limit limit, Duration ttl);

    /** As {@link #override(Limit, Duration)}, for one key. It beats an override of the whole limit. */
    boolean override(@Nullable Object key, Limit limit, Duration ttl);

    /**
     * Removes the override of the whole limit, if there is one. Those of single keys stay.
     *
     * @return false if Redis did not confirm it. The outcome is then unknown, as a command that timed out may still run
     */
    boolean removeOverride();

    /** As {@link #removeOverride()}, for the override of one key. */
    boolean removeOverride(@Nullable Object key);

    /**
     * Lifts a key's block, and forgets its refusals and what it has used, at the base rate and in every named tier. A
     * plan that code supplies may count elsewhere: reset it through {@link #withTier(Limit)}. Other nodes may go on
     * refusing the key for 100 ms. Calls in progress still count, and overrides stay.
     *
     * @return false if Redis did not confirm it. The outcome is then unknown, as a command that timed out may still
     *     run. This node forgets in any case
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

    /** The twin of {@link #release}. */
    CompletableFuture<Void> releaseAsync(Decision decision);

    /** The twin of {@link #block}. */
    CompletableFuture<Boolean> blockAsync(@Nullable Object key, Duration duration);

    /** The twin of {@link #override(Limit, Duration)}. */
    CompletableFuture<Boolean> overrideAsync(Limit limit, Duration ttl);

    /** The twin of {@link #override(Object, Limit, Duration)}. */
    CompletableFuture<Boolean> overrideAsync(@Nullable Object key, Limit limit, Duration ttl);

    /** The twin of {@link #removeOverride()}. */
    CompletableFuture<Boolean> removeOverrideAsync();

    /** The twin of {@link #removeOverride(Object)}. */
    CompletableFuture<Boolean> removeOverrideAsync(@Nullable Object key);
}
