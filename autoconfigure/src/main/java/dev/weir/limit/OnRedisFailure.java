package dev.weir.limit;

/**
 * What a limit does while Redis cannot be reached. Such a decision is {@link Decision#degraded() degraded}. Under every
 * policy:
 *
 * <ul>
 *   <li>The overrides that a node knows hold until they expire, and {@code 0/s} still refuses. You cannot change them,
 *       and a node that starts during the outage has none until it ends.
 *   <li>A {@code prefetch} stock is used until it lapses.
 *   <li>A {@code finalCost} cannot reach Redis, so what Redis charged first stands.
 * </ul>
 */
public enum OnRedisFailure {

    /**
     * The default. Each node enforces the full rate by itself, so three nodes allow up to three times as much.
     *
     * <ul>
     *   <li>Each algorithm decides as it does in Redis, starting from what Redis last told the node about the key. A
     *       key that Redis refused stays refused until its {@code retryAfter}. What a key uses in one outage still
     *       counts in the next, but Redis is not charged for it.
     *   <li>Each node lets {@code concurrent} of its own calls run at once. When Redis is back, the node tells it which
     *       calls still run, and releases the first 10,000 that have ended.
     *   <li>A node obeys the blocks that it has seen, and bans by its own count. Such a ban holds only on that node,
     *       and only during the outage. So does a {@link RateLimiter#block block} that returned false, unless it
     *       reached Redis after all.
     *   <li>If Redis still answers, but more calls wait for it than Weir queues, the excess is refused for at least a
     *       second. So a flood is no way around the limit.
     * </ul>
     *
     * <p>Of an {@link RateLimited#outbound() outbound} limit, each node takes its share of what is left, by the number
     * of nodes that it last saw. When Redis is back, the node charges it what it took, for up to 10,000 keys.
     *
     * <ul>
     *   <li>A node with such a limit is counted from its start until it stops, or for five minutes after it dies. If
     *       there are others, its start takes 0.7 s longer, so that they hear of it.
     *   <li>A node has no share if it has not reached Redis since it started, or if a window or {@code concurrent} has
     *       less than one call for each node. It then refuses, as under {@link #DENY}. A bucket that small allows each
     *       node one call at a time, at its share of the rate.
     *   <li>Twice a second, a node looks at what is left of the budget with no key. It does not know of other nodes'
     *       calls since then or, for a key, since its own last call. Such calls can take the vendor past its rate once.
     *       So can a node that is cut off while the others still reach Redis, by its share. Where that must never
     *       happen, use {@link #DENY}.
     * </ul>
     */
    LOCAL,

    /** Every call is allowed. */
    ALLOW,

    /** Every call is refused: a limited method throws {@link RateLimiterUnavailableException}, which is a 503. */
    DENY
}
