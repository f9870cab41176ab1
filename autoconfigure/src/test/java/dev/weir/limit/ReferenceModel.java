package dev.weir.limit;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Each algorithm as plainly as it can be said, in unbounded integers. Times are microseconds. */
abstract class ReferenceModel {

    final long period;
    long count;
    long size;

    ReferenceModel(long period) {
        this.period = period;
    }

    static ReferenceModel of(Algorithm algorithm, long period) {
        return switch (algorithm) {
            case TOKEN_BUCKET, LEAKY_BUCKET -> new Bucket(period);
            case SLIDING_LOG -> new Log(period);
            case SLIDING_WINDOW -> new Windows(period, true);
            case FIXED_WINDOW -> new Windows(period, false);
        };
    }

    /** Returns the permits in use at a time that is not before the last charge, rounded up. */
    abstract long used(long time);

    abstract void charge(long time, long cost);

    /** Changes the rate from this time on. */
    void rate(long time, long newCount) {
        charge(time, 0);
        count = newCount;
        size = newCount;
    }

    boolean fits(long time, long cost) {
        return used(time) + cost <= size;
    }

    static BigInteger big(long number) {
        return BigInteger.valueOf(number);
    }

    long periodsRoundedUp(BigInteger permitMicros) {
        return permitMicros.add(big(period - 1)).divide(big(period)).longValueExact();
    }

    private static final class Bucket extends ReferenceModel {
        /** The level times the period, which makes it whole. */
        private BigInteger level = BigInteger.ZERO;

        private long at;

        Bucket(long period) {
            super(period);
        }

        private BigInteger level(long time) {
            return level.subtract(big(time - at).multiply(big(count))).max(BigInteger.ZERO);
        }

        @Override
        long used(long time) {
            return periodsRoundedUp(level(time));
        }

        @Override
        void charge(long time, long cost) {
            level = level(time).add(big(cost).multiply(big(period)));
            at = time;
        }
    }

    private static final class Log extends ReferenceModel {
        private record Entry(long time, long cost) {}

        private final List<Entry> entries = new ArrayList<>();

        Log(long period) {
            super(period);
        }

        @Override
        long used(long time) {
            return entries.stream()
                    .filter(entry -> time - entry.time() < period)
                    .mapToLong(Entry::cost)
                    .sum();
        }

        @Override
        void charge(long time, long cost) {
            entries.add(new Entry(time, cost));
        }
    }

    private static final class Windows extends ReferenceModel {
        private final Map<Long, Long> counts = new HashMap<>();
        private final boolean sliding;

        Windows(long period, boolean sliding) {
            super(period);
            this.sliding = sliding;
        }

        @Override
        long used(long time) {
            long previous = sliding ? counts.getOrDefault(time / period - 1, 0L) : 0;
            return counts.getOrDefault(time / period, 0L)
                    + periodsRoundedUp(big(previous).multiply(big(period - time % period)));
        }

        @Override
        void charge(long time, long cost) {
            counts.merge(time / period, cost, Long::sum);
        }
    }
}
