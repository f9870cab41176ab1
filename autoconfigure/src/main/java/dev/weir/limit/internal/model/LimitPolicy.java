package dev.weir.limit.internal.model;

import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import dev.weir.limit.OnRedisFailure;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The effective settings that all users of a name share.
 *
 * @param base null if no rate is set, as for a name whose limits come from code
 * @param tiers by canonical name
 */
public record LimitPolicy(
        @Nullable LimitSpec base,
        Map<String, LimitSpec> tiers,
        OnRedisFailure onRedisFailure,
        boolean outbound,
        boolean shadow,
        boolean enabled) {

    public static LimitPolicy of(Object where, LimitSettings own, LimitSettings defaults, Problems problems) {
        LimitSettings all = own.over(defaults);
        String zoneId = all.zone();
        ZoneId zone = zoneId == null ? null : problems.attempt(where, () -> zone(zoneId));
        String rate = all.rate();
        LimitSpec base = rate == null
                ? null
                : problems.attempt(where, () -> {
                    LimitSpec spec = new LimitSpec(Rate.parse(rate), own.capacity(), all.algorithm(), zone);
                    Long capacity = all.capacity();
                    return capacity != null && spec.isBucket() ? spec.withCapacity(capacity) : spec;
                });
        Map<String, LimitSpec> tiers = new LinkedHashMap<>();
        Objects.requireNonNullElse(all.tiers(), Map.<String, LimitSettings.Tier>of())
                .forEach((name, tier) -> {
                    LimitSpec spec = problems.attempt(where + ", tier '" + name + "'", () -> {
                        if (tier.rate() == null) {
                            throw new IllegalArgumentException("has no rate. Set one, or 'unlimited'");
                        }
                        return new LimitSpec(Rate.parse(tier.rate()), tier.capacity(), all.algorithm(), zone);
                    });
                    if (spec != null) {
                        tiers.put(Names.canonical(name), spec);
                    }
                });
        return new LimitPolicy(
                base,
                Collections.unmodifiableMap(tiers),
                Objects.requireNonNullElse(all.onRedisFailure(), OnRedisFailure.LOCAL),
                Boolean.TRUE.equals(all.outbound()),
                Boolean.TRUE.equals(all.shadow()),
                !Boolean.FALSE.equals(all.enabled()));
    }

    /** Reads a zone as people type it, in any letter case. */
    public static ZoneId zone(String id) {
        try {
            return ZoneId.of(ZoneId.getAvailableZoneIds().stream()
                    .filter(id.replace(' ', '_')::equalsIgnoreCase)
                    .findFirst()
                    .orElse(id));
        } catch (DateTimeException ex) {
            throw new IllegalArgumentException(
                    "'" + id + "' is not a zone. Write one such as Europe/Berlin, UTC or +05:30", ex);
        }
    }
}
