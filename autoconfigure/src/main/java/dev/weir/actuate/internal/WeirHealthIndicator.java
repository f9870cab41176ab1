package dev.weir.actuate.internal;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.internal.redis.PrimaryStatus;
import dev.weir.internal.redis.RedisGateway;
import java.util.List;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;

/**
 * Reports what the breakers and heartbeats already know, so it never waits for Redis. It is {@code DEGRADED} while:
 *
 * <ul>
 *   <li>a breaker is open, and that primary then has a {@code problem};
 *   <li>no primary is known;
 *   <li>Redis has turned a call away in the last 10 s, as a full one does, or Weir's queue for it has overflowed. The
 *       details then have a {@code problem};
 *   <li>invalidations are waiting to be delivered;
 *   <li>the application has caches, and hears no invalidations.
 * </ul>
 *
 * <p>A Redis that is only slow leaves it {@code UP}. It is never {@code DOWN}. All nodes lose Redis together and all go
 * on serving, so taking them out of service would turn a degradation into an outage. Boot leaves a status that it does
 * not know out of the application's, unless {@code management.endpoint.health.status.order} lists it.
 */
public record WeirHealthIndicator(RedisGateway gateway, CacheRegistry caches) implements HealthIndicator {

    private static final Status DEGRADED = new Status("DEGRADED");

    @Override
    public Health health() {
        List<PrimaryStatus> primaries = gateway.primaries();
        String refusal = gateway.recentRefusal();
        boolean channel = caches.isChannelUp();
        int pending = caches.pendingInvalidations();
        boolean reachable = !primaries.isEmpty() && primaries.stream().allMatch(PrimaryStatus::available);
        boolean inStep = pending == 0 && (channel || caches.caches().isEmpty());
        Json details = new Json()
                .put("primaries", NodeViews.primaries(primaries))
                .put("problem", refusal)
                .put("channelConnected", channel)
                .put("pendingInvalidations", pending);
        return Health.status(reachable && refusal == null && inStep ? Status.UP : DEGRADED)
                .withDetails(details.toMap())
                .build();
    }
}
