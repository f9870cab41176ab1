package dev.weir.limit;

import dev.weir.Caller;
import java.util.concurrent.CompletableFuture;

/**
 * The bean that gives limits to code that cannot use {@link RateLimited}. A limiter and an annotation of one name share
 * their budgets. This interface is not for applications to implement.
 *
 * <h2>What you can rely on</h2>
 *
 * <p>This holds for every limit, however it is defined.
 *
 * <ul>
 *   <li>Weir never allows too many calls, net of refunds, on any number of nodes, unless a decision is
 *       {@link Decision#degraded() degraded}. One script decides, on Redis's clock.
 *   <li>A changed rate or tier applies from the next call, and what the key has used still counts. A changed zone
 *       applies from the next window.
 *   <li>Another algorithm or window length starts a fresh budget. So does going from one bucket to two of the same
 *       algorithm in {@link #of}.
 *   <li>A clock that steps back hands out no permits, and delays no budget by more than a second or its period. A block
 *       or an override then lasts at most its own length once more.
 *   <li>Redis keeps no idle keys. Each expires once its budget is full again.
 *   <li>A flood barely reaches Redis. A node repeats a refusal from memory for up to 100 ms, or 5 ms for
 *       {@code concurrent}, and remembers 10,000 of them. So a reset or refund on another node can take that long to
 *       show.
 * </ul>
 *
 * <h2>Changed properties</h2>
 *
 * <p>With Spring Cloud, a refresh applies what has changed under {@code weir.limits} and {@code weir.defaults.limit}:
 * rates, tiers, switches, and whole rules for paths, routes and URLs. A bad value leaves the old ones, and is logged.
 * Two changes need a restart, and are logged too: an application's first {@code urls}, and the expressions,
 * {@code max-wait} or fallback of an annotated limit or of the defaults.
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
     * Returns a limiter for up to 16 limits that code works out, of which a call is charged all or none. This is cheap
     * enough for each request. {@code enabled}, {@code shadow}, {@code outbound}, {@code ban} and
     * {@code on-redis-failure} still come from the properties for the name.
     *
     * @param name one of at most 1,000 in an application; what varies by caller belongs in the key
     * @throws IllegalArgumentException if the name is not valid, or two limits have one algorithm and period, or both
     *     have a concurrency bound
     */
    RateLimiter of(String name, Limit limit, Limit... more);

    /**
     * Lets a call in under these limits, as a path rule lets a request in. It is charged to all of them or to none, by
     * the {@code key}, {@code cost}, {@code condition}, {@code tier} and {@code max-wait} under
     * {@code weir.limits.<name>}. Use it for a protocol that Weir does not know:
     *
     * <pre>{@code
     * record Device(String address, Principal principal) implements Caller {}
     *
     * try (Admission admission = limiters.admit(device, "packets")) {
     *     return handle(packet);
     * }
     * }</pre>
     *
     * <p>Start-up checks those expressions, except ones that name a bean or a parameter, which the first call checks.
     * To give annotated methods their {@code caller} too, add a {@link dev.weir.CallerResolver} bean that returns the
     * current thread's. Reactive code puts it in the Reactor context instead, under {@code Caller.class}.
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
