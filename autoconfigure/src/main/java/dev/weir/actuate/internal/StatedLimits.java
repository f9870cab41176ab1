package dev.weir.actuate.internal;

import dev.weir.internal.config.Names;
import dev.weir.limit.Algorithm;
import dev.weir.limit.Limit;
import dev.weir.limit.internal.model.LimitPolicy;
import dev.weir.limit.internal.rate.LimitSpec;
import dev.weir.limit.internal.rate.LimitTerms;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Limits that an operator states because only code knows them: Redis holds no configuration.
 *
 * @param rate one rate, or several with commas between them
 */
record StatedLimits(
        @Nullable String rate,
        @Nullable Long capacity,
        @Nullable String algorithm,
        @Nullable String zone) {

    /** Returns the limits, or none if the operator stated none. */
    List<Limit> parse() {
        if (rate == null) {
            if (capacity != null || algorithm != null || zone != null) {
                throw new IllegalArgumentException("capacity, algorithm and zone describe a rate, so give rate too");
            }
            return List.of();
        }
        return Arrays.stream(rate.split(",", -1)).map(this::limit).toList();
    }

    /** Returns the one limit of an override, which may have a concurrency bound beside its rate or in its place. */
    Limit parseWith(@Nullable String concurrent) {
        List<Limit> rates = parse();
        if (rates.size() > 1 || (rates.isEmpty() && concurrent == null)) {
            throw new IllegalArgumentException("An override takes one rate, or concurrent, or both");
        }
        return new LimitTerms(
                rates.isEmpty() ? null : LimitTerms.from(rates.get(0)).rate(),
                concurrent == null ? null : LimitSpec.parseConcurrent(concurrent));
    }

    private Limit limit(String oneRate) {
        Limit limit = Limit.of(oneRate);
        if (algorithm != null) {
            limit = limit.withAlgorithm(algorithm(algorithm));
        }
        if (capacity != null) {
            limit = limit.withCapacity(capacity);
        }
        return zone == null ? limit : limit.withZone(LimitPolicy.zone(zone.strip()));
    }

    private static Algorithm algorithm(String typed) {
        for (Algorithm known : Algorithm.values()) {
            if (Names.kebab(known).equalsIgnoreCase(typed.strip().replaceAll("[_ ]", "-"))) {
                return known;
            }
        }
        throw new IllegalArgumentException("algorithm must be one of "
                + Arrays.stream(Algorithm.values()).map(Names::kebab).toList());
    }
}
