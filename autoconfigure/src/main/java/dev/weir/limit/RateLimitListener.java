package dev.weir.limit;

/**
 * A bean that hears what limits decide on this node, for an audit log or a notice that a quota is running out.
 *
 * <pre>{@code
 * @Bean
 * RateLimitListener audit(AuditLog log) {
 *     return decision -> {
 *         if (!decision.allowed()) {
 *             log.refused(decision.name(), decision.key());
 *         }
 *     };
 * }
 * }</pre>
 *
 * <p>Each listener gets the decisions in order on a thread of its own, so it may block or throw and no call notices.
 * That thread has no request or security context.
 *
 * <p>A listener that falls 10,000 decisions behind misses allowed calls, and at 20,000 refusals too. The log and the
 * meter {@code weir.limit.events.dropped} say so. At shutdown it gets 5 s to catch up.
 */
@FunctionalInterface
public interface RateLimitListener {

    /**
     * Takes one limit's decision on one call: allowed, refused, {@link Decision#shadow() shadow}, {@link
     * Decision#degraded() degraded} or {@link Decision#unlimited() unlimited}. A call with several limits gives one for
     * each, except those that had room when another refused. A peek gives none.
     */
    void onDecision(Decision decision);
}
