package dev.weir.limit;

import dev.weir.Caller;
import java.util.concurrent.CompletableFuture;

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

    /**
     * Lets a call in under these limits, as a path rule lets a request in. It is charged to all of them or to none, by
     * the {@code key}, {@code cost}, {@code condition}, {@code tier} and {@code max-wait} under {@code weir.limits.<name>}.
     *
     * @throws RateLimitExceededException if a limit refuses the call
     * @throws RateLimiterUnavailableException if Redis is unavailable, and a limit is to deny calls then
     * @throws IllegalArgumentException if a name is unknown, or only its annotations have a key
     */
    Admission admit(Caller caller, String... names);

    /** As {@link #admit}, without blocking. A refusal fails the future, and cancelling the future ends a wait. */
    CompletableFuture<Admission> admitAsync(Caller caller, String... names);

    /** Forgets all use, blocks and overrides of all of this application's limits, as between tests. It scans Redis. */
    void resetAll();
}
