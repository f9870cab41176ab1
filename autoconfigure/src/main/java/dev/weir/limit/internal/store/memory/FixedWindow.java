package dev.weir.limit.internal.store.memory;

import dev.weir.limit.internal.rate.LimitSpec;
import java.nio.LongBuffer;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/** One count, which starts again when its window ends. See {@code fixed-window.lua}. */
final class FixedWindow extends Usage {

    private long ends;
    private long count;

    FixedWindow(@Nullable FixedWindow stored, LimitSpec spec, long now) {
        super(spec, now);
        long period = spec.periodMicros();
        if (stored != null && now < stored.ends) {
            changed = stored.ends > now + period + (spec.followsCalendar() ? period / 10 : CLOCK_SLACK);
            ends = changed ? now + period : stored.ends;
            count = stored.count;
        } else if (spec.followsCalendar()) {
            ends = spec.rate().period().boundariesMicros(Instant.EPOCH.plus(now, ChronoUnit.MICROS), spec.zone())[2];
        } else {
            ends = now - now % period + period;
        }
    }

    @Override
    long used() {
        return count;
    }

    @Override
    long untilFits(long cost) {
        return count + cost <= spec.size() ? 0 : ends - now;
    }

    @Override
    void add(long cost) {
        count += Math.min(cost, MAX_USED - count);
    }

    @Override
    long[] receipt(long cost) {
        return new long[] {ends};
    }

    @Override
    void refund(long permits, LongBuffer receipt) {
        count = receipt.get() == ends ? Math.max(count - permits, 0) : count;
    }

    @Override
    void learn(long used, long untilFull) {
        count = used;
        ends = used > 0 ? now + untilFull : ends;
    }
}
