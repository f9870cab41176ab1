package dev.weir.limit;

/**
 * The bean that gives limits to code that cannot use {@link RateLimited}. A limiter and an annotation of one name share
 * their budgets. This interface is not for applications to implement.
 */
public interface RateLimiters {

    /**
     * Returns the limit that {@code weir.limits.<name>} or an annotation defines. Its expressions and {@code maxWait}
     * do not apply: each call gives its own key, cost and wait.
     *
     * @throws IllegalArgumentException if there is none. A name asked for during start-up is checked at its end.
     */
    RateLimiter get(String name);

    /**
     * Returns a limiter for limits that code works out, of which a call is charged all or none. This is cheap enough
     * for each request. {@code enabled}, {@code shadow}, {@code outbound}, {@code ban} and {@code on-redis-failure} still come from
     * the properties for the name.
     *
     * @param name one of at most 1,000 in an application; what varies by caller belongs in the key
     * @throws IllegalArgumentException if the name is not valid, or two limits have one algorithm and period, or both have a concurrency bound
     */
    RateLimiter of(String name, Limit limit, Limit... more);

    /** Forgets all use, blocks and overrides of all of this application's limits, as between tests. It scans Redis. */
    void resetAll();
}
