package dev.weir.limit.internal.model;

import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import dev.weir.internal.config.Settings;
import dev.weir.limit.Algorithm;
import dev.weir.limit.OnRedisFailure;
import dev.weir.limit.internal.rate.Ban;
import dev.weir.limit.internal.rate.LimitSpec;
import dev.weir.limit.internal.rate.LimitTerms;
import dev.weir.limit.internal.rate.Rate;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The effective settings that all users of a name share.
 *
 * @param base null if neither a rate nor a concurrency bound is set, as for a name whose limits come from code
 * @param tiers by canonical name
 * @param prefetchMicros 0 if it is off
 */
public record LimitPolicy(
        @Nullable LimitTerms base,
        Map<String, Tier> tiers,
        @Nullable Ban ban,
        long prefetchMicros,
        OnRedisFailure onRedisFailure,
        boolean outbound,
        boolean shadow,
        boolean enabled) {

    /** Stock hides blocks and resets on other nodes, so it may not last long. */
    private static final Duration LONGEST_PREFETCH = Duration.ofSeconds(1);

    /**
     * The terms that apply to a call.
     *
     * @param name as it is configured; null for the base terms, and for terms that code gave
     */
    public record Tier(@Nullable String name, LimitTerms terms) {}

    public static LimitPolicy of(Object where, LimitSettings own, LimitSettings defaults, Problems problems) {
        LimitSettings all = Settings.merge(own, defaults);
        String zoneId = all.zone();
        ZoneId zone = zoneId == null ? null : problems.attempt(where, () -> zone(zoneId));
        LimitTerms base = all.rate() == null && all.concurrent() == null
                ? null
                : problems.attempt(where, () -> base(own, all, zone));
        Map<String, Tier> tiers = new LinkedHashMap<>();
        Objects.requireNonNullElse(all.tiers(), Map.<String, LimitSettings.Tier>of())
                .forEach((name, tier) -> {
                    LimitTerms terms = problems.attempt(where + ", tier '" + name + "'", () -> tier(tier, all, zone));
                    if (terms != null) {
                        tiers.put(Names.canonical(name), new Tier(name, base == null ? terms : terms.asTierOf(base)));
                    }
                });
        boolean outbound = Boolean.TRUE.equals(all.outbound()) || all.urls() != null;
        if (all.urls() != null && Boolean.FALSE.equals(own.outbound())) {
            problems.add(where, "a limit with urls is always outbound. Remove outbound: false");
        }
        // A default ban is meant for callers. On an outbound limit it would cut the application off from its vendor.
        LimitSettings.BanSettings ban = outbound && own.ban() == null ? null : all.ban();
        Duration prefetch = Objects.requireNonNullElse(all.prefetch(), Duration.ZERO);
        if (prefetch.compareTo(LONGEST_PREFETCH) > 0) {
            problems.add(where, "prefetch may be 1s at most, but is " + prefetch.toMillis() + "ms. Try 10ms");
        } else if (own.prefetch() != null && !prefetch.isZero() && base != null && !hasTokenBucket(base, tiers)) {
            problems.add(where, "prefetch is only for token buckets. Remove it, or set algorithm: token-bucket");
        }
        return new LimitPolicy(
                base,
                Collections.unmodifiableMap(tiers),
                ban == null ? null : problems.attempt(where + ", ban", () -> Ban.of(ban.after(), ban.duration())),
                TimeUnit.MICROSECONDS.convert(prefetch),
                Objects.requireNonNullElse(all.onRedisFailure(), OnRedisFailure.LOCAL),
                outbound,
                Boolean.TRUE.equals(all.shadow()),
                !Boolean.FALSE.equals(all.enabled()));
    }

    /** An unlimited rate counts, as a tier or an override may make a bucket of it. */
    private static boolean hasTokenBucket(LimitTerms base, Map<String, Tier> tiers) {
        return Stream.concat(Stream.of(base), tiers.values().stream().map(Tier::terms))
                .map(LimitTerms::rate)
                .anyMatch(rate -> rate != null && rate.algorithm() == Algorithm.TOKEN_BUCKET);
    }

    /** A limit with no rate gets an unlimited one, which passes its algorithm and zone on to tiers and overrides. */
    private static LimitTerms base(LimitSettings own, LimitSettings all, @Nullable ZoneId zone) {
        Rate rate = Rate.parse(Objects.requireNonNullElse(all.rate(), "unlimited"));
        LimitSpec spec = LimitSpec.of(rate, own.capacity(), all.algorithm(), zone);
        Long capacity = all.capacity();
        return new LimitTerms(
                capacity != null && spec.isBucket() ? spec.withCapacity(capacity) : spec, concurrent(all.concurrent()));
    }

    private static LimitTerms tier(LimitSettings.Tier tier, LimitSettings all, @Nullable ZoneId zone) {
        String rate = tier.rate();
        if (rate == null && (tier.concurrent() == null || tier.capacity() != null)) {
            throw new IllegalArgumentException("has no rate. Set one, or 'unlimited'");
        }
        return new LimitTerms(
                rate == null ? null : LimitSpec.of(Rate.parse(rate), tier.capacity(), all.algorithm(), zone),
                concurrent(tier.concurrent()));
    }

    private static @Nullable LimitSpec concurrent(@Nullable String text) {
        return text == null ? null : LimitSpec.parseConcurrent(text);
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
