package dev.weir.limit.internal.store.memory;

import dev.weir.limit.internal.rate.LimitSpec;
import java.math.RoundingMode;
import java.nio.LongBuffer;
import org.jspecify.annotations.Nullable;

/** This window's count, plus the last one's weighted by how much of it is in view. See {@code sliding-window.lua}. */
final class SlidingWindow extends Usage {

    private final long period;
    private long start;
    private long current;
    private long previous;

    SlidingWindow(@Nullable SlidingWindow stored, LimitSpec spec, long now) {
        super(spec, now);
        period = spec.periodMicros();
        start = now - now % period;
        if (stored != null && stored.start >= start) {
            changed = stored.start > now + CLOCK_SLACK;
            start = changed ? start : stored.start;
            current = stored.current;
            previous = stored.previous;
        } else if (stored != null && stored.start == start - period) {
            previous = stored.current;
        }
    }

    @Override
    long used() {
        return current + scale(previous, Math.min(start + period - now, period), period, RoundingMode.UP);
    }

    @Override
    long untilFits(long cost) {
        long room = spec.size() - cost;
        if (used() <= room) {
            return 0;
        }
        long untilEnd = start + period - now;
        return current <= room
                ? untilEnd - scale(room - current, period, previous, RoundingMode.DOWN)
                : untilEnd + period - scale(room, period, current, RoundingMode.DOWN);
    }

    @Override
    void add(long cost) {
        current += Math.min(cost, MAX_USED - current);
    }

    @Override
    long[] receipt(long cost) {
        return new long[] {start};
    }

    @Override
    void refund(long permits, LongBuffer receipt) {
        long charged = receipt.get();
        if (charged == start) {
            current = Math.max(current - permits, 0);
        } else if (charged == start - period) {
            previous = Math.max(previous - permits, 0);
        }
    }

    @Override
    void learn(long used, long untilFull) {
        current += used - used();
        if (current < 0) {
            current = used;
            previous = 0;
        }
    }
}
