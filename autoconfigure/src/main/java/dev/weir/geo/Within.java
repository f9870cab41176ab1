package dev.weir.geo;

import java.util.Objects;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;
import org.springframework.data.geo.Distance;
import org.springframework.data.geo.Metric;
import org.springframework.data.geo.Metrics;

/**
 * What a search returns: {@code Within.km(20).limit(3)} is the three nearest members within 20 km. Distances in the
 * result are in the radius's unit. Immutable. A radius that is negative, infinite or NaN throws
 * {@link IllegalArgumentException}.
 *
 * <p>Redis examines every member inside the radius whatever the limit, so keep the radius small.
 */
public final class Within {

    private static final int ALL = 0;

    private final Distance radius;
    private final int limit;
    private final boolean farthestFirst;

    private Within(Distance radius, int limit, boolean farthestFirst) {
        this.radius = radius;
        this.limit = limit;
        this.farthestFirst = farthestFirst;
    }

    /** Every member within this many kilometres, nearest first. */
    public static Within km(double radius) {
        return of(radius, Metrics.KILOMETERS);
    }

    /** Every member within this many metres, nearest first. */
    public static Within meters(double radius) {
        return of(radius, org.springframework.data.redis.domain.geo.Metrics.METERS);
    }

    /** Every member within this many miles, nearest first. */
    public static Within miles(double radius) {
        return of(radius, Metrics.MILES);
    }

    private static Within of(double radius, Metric unit) {
        if (!Double.isFinite(radius) || radius < 0) {
            throw new IllegalArgumentException("A radius must be a finite number, 0 or more, but was " + radius + ".");
        }
        return new Within(new Distance(Math.abs(radius), unit), ALL, false);
    }

    /**
     * Keeps only the first {@code count} members of the result. Without a limit, the result is as large as the radius
     * makes it.
     *
     * @throws IllegalArgumentException if {@code count} is less than 1
     */
    public Within limit(int count) {
        if (count < 1) {
            throw new IllegalArgumentException(
                    "A limit must be 1 or more, but was " + count + ". Leave limit() out to get every member.");
        }
        return new Within(radius, count, farthestFirst);
    }

    /** Reverses the order. With a limit, the result is the farthest members that are still within the radius. */
    public Within farthestFirst() {
        return new Within(radius, limit, true);
    }

    /** The radius, in the unit it was given in. */
    public Distance radius() {
        return radius;
    }

    /** The most members to return; empty for all of them. */
    public OptionalInt limit() {
        return limit == ALL ? OptionalInt.empty() : OptionalInt.of(limit);
    }

    /** Whether {@link #farthestFirst()} was asked for. */
    public boolean isFarthestFirst() {
        return farthestFirst;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Within that
                && radius.equals(that.radius)
                && limit == that.limit
                && farthestFirst == that.farthestFirst;
    }

    @Override
    public int hashCode() {
        return Objects.hash(radius, limit, farthestFirst);
    }

    @Override
    public String toString() {
        return "Within[" + radius.getValue() + " " + radius.getUnit() + (limit == ALL ? "" : ", limit " + limit)
                + (farthestFirst ? ", farthest first]" : "]");
    }
}
