package dev.weir.limit.internal.rate;

import dev.weir.internal.config.Names;
import dev.weir.limit.Algorithm;
import dev.weir.limit.Limit;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A valid {@link Limit}: a rate, a bound on the calls in progress, or both.
 *
 * @param specs those of the two that are set, the rate first. A call draws on each
 */
public record LimitTerms(@Nullable LimitSpec rate, @Nullable LimitSpec concurrent, List<LimitSpec> specs)
        implements Limit {

    /** One of the two must be set. */
    public LimitTerms(@Nullable LimitSpec rate, @Nullable LimitSpec concurrent) {
        this(
                rate,
                concurrent,
                rate != null && concurrent != null
                        ? List.of(rate, concurrent)
                        : List.of(Objects.requireNonNull(rate != null ? rate : concurrent)));
    }

    public static LimitTerms from(Limit limit) {
        if (limit instanceof LimitTerms terms) {
            return terms;
        }
        throw new IllegalArgumentException("A Limit must come from Limit.of");
    }

    /**
     * Returns the budgets of several limits of one name. Buckets that would share a Redis key get their periods in it.
     */
    public static List<LimitSpec> together(String name, List<Limit> limits) {
        List<LimitSpec> specs =
                limits.stream().flatMap(limit -> from(limit).specs.stream()).toList();
        List<LimitSpec> apart = new ArrayList<>(specs.size());
        Set<String> segments = new HashSet<>();
        for (LimitSpec spec : specs) {
            long alike = specs.stream()
                    .filter(other -> !other.isUnlimited() && other.algorithm() == spec.algorithm())
                    .count();
            LimitSpec own = alike > 1 && spec.isBucket() ? spec.withPeriodInKey() : spec;
            if (!own.isUnlimited() && !segments.add(own.keySegment())) {
                throw new IllegalArgumentException("Two limits of '" + name + "' have the algorithm and period of "
                        + spec + ", so they would count under one key. Keep the stricter");
            }
            apart.add(own);
        }
        return apart;
    }

    public boolean isUnlimited() {
        return (rate == null || rate.isUnlimited()) && (concurrent == null || concurrent.isUnlimited());
    }

    @Override
    public LimitTerms withCapacity(long capacity) {
        return new LimitTerms(rateFor("capacity").withCapacity(capacity), concurrent);
    }

    @Override
    public LimitTerms withAlgorithm(Algorithm algorithm) {
        return new LimitTerms(rateFor("algorithm").withAlgorithm(algorithm), concurrent);
    }

    @Override
    public LimitTerms withZone(ZoneId zone) {
        return new LimitTerms(rateFor("zone").withZone(zone), concurrent);
    }

    @Override
    public LimitTerms withConcurrent(int calls) {
        return new LimitTerms(rate, LimitSpec.concurrent(calls));
    }

    private LimitSpec rateFor(String setting) {
        if (rate == null) {
            throw new IllegalArgumentException(setting + " describes a rate, and this limit has none");
        }
        return rate;
    }

    /** Returns this as a tier of {@code base}, which gives what this leaves unset. */
    public LimitTerms asTierOf(LimitTerms base) {
        LimitSpec ownRate = rate == null || base.rate == null ? rate : rate.asTierOf(base.rate);
        return new LimitTerms(ownRate != null ? ownRate : base.rate, concurrent != null ? concurrent : base.concurrent);
    }

    /**
     * Returns budgets as this overrides them. Its rate replaces all rates, except that a quota of another period stays
     * beside it. Its concurrency bound replaces one that is there and adds none, as code that expects no permits would
     * not release them.
     *
     * @throws IllegalArgumentException if the algorithm that it inherits cannot count its rate
     */
    public List<LimitSpec> inPlaceOf(List<LimitSpec> replaced) {
        List<LimitSpec> result = new ArrayList<>(2);
        // The rate whose algorithm and Redis key the override takes: one of the same period, or else one that it
        // replaces.
        LimitSpec closest = null;
        for (LimitSpec spec : replaced) {
            if (spec.isConcurrent()) {
                result.add(concurrent != null ? concurrent : spec);
                continue;
            }
            boolean samePeriod =
                    rate != null && spec.rate().period().equals(rate.rate().period());
            if (rate == null || (!rate.isUnlimited() && spec.isQuota() && !samePeriod)) {
                result.add(spec);
            }
            if (closest == null || samePeriod || (closest.isQuota() && !spec.isQuota() && result.contains(closest))) {
                closest = spec;
            }
        }
        if (rate != null) {
            LimitSpec own = closest == null ? rate : rate.inPlaceOf(closest);
            boolean keyTaken =
                    result.stream().anyMatch(kept -> kept.keySegment().equals(own.keySegment()));
            result.add(0, keyTaken ? own.withPeriodInKey() : own);
        }
        return result;
    }

    /** Returns this with the algorithm that it has by itself, so that it inherits none. */
    public LimitTerms withOwnAlgorithm() {
        return withAlgorithm(Objects.requireNonNull(rateFor("algorithm").algorithm()));
    }

    /** Describes an override, which takes what it leaves unset from the tier that it replaces. */
    public String asGiven() {
        StringJoiner given = new StringJoiner(", ");
        if (rate != null) {
            given.add(rate.rate().toString());
            Optional.ofNullable(rate.givenCapacity()).ifPresent(capacity -> given.add("capacity " + capacity));
            Optional.ofNullable(rate.givenAlgorithm()).ifPresent(algorithm -> given.add(Names.kebab(algorithm)));
            Optional.ofNullable(rate.givenZone()).ifPresent(zone -> given.add(zone.getId()));
        }
        return (concurrent == null ? given : given.add(concurrent.toString())).toString();
    }

    @Override
    public String toString() {
        return specs.stream().map(LimitSpec::toString).collect(Collectors.joining(", "));
    }
}
