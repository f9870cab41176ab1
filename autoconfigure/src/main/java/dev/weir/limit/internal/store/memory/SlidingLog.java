package dev.weir.limit.internal.store.memory;

import dev.weir.limit.internal.rate.LimitSpec;
import java.nio.LongBuffer;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Each permit counts for one window after it was taken. See {@code sliding-log.lua}, and {@code sliced-log.lua} for the
 * log of an outbound limit, in which the permits of one slice of time share an entry.
 */
final class SlidingLog extends Usage {

    private static final int SLICES = 64;

    /** What Redis tells of an exact log is kept in this many entries, as it is kept for every key in use. */
    private static final int LEARNED_SLICES = 8;

    private static final int ENTRIES_PER_WEIGHT = 4;

    /** The permits by time. Copies of a log share them, and only a change that is stored alters them. */
    private static final class Entries {
        final NavigableMap<Long, Long> permits = new TreeMap<>();
        long total;

        void add(long time, long count) {
            permits.compute(time, (same, before) -> {
                long after = (before == null ? 0 : before) + count;
                return after == 0 ? null : after;
            });
            total += count;
        }

        long sumUntil(long time) {
            return permits.headMap(time, true).values().stream()
                    .mapToLong(Long::longValue)
                    .sum();
        }

        void dropUntil(long time) {
            total -= sumUntil(time);
            permits.headMap(time, true).clear();
        }
    }

    private final Entries entries;
    private final long windowStart;
    private final long slice;

    SlidingLog(@Nullable SlidingLog stored, LimitSpec spec, long now) {
        super(spec, now);
        entries = stored != null ? stored.entries : new Entries();
        windowStart = now - spec.periodMicros();
        slice = spec.isSliced() ? (spec.periodMicros() + SLICES - 1) / SLICES : 1;
        if (newest() > now + CLOCK_SLACK) {
            long counting = entries.total - entries.sumUntil(newest() - spec.periodMicros());
            entries.dropUntil(newest());
            entries.add(now, counting);
        }
    }

    private long newest() {
        return entries.permits.isEmpty() ? 0 : entries.permits.lastKey();
    }

    @Override
    long used() {
        return entries.total - entries.sumUntil(windowStart);
    }

    @Override
    long untilFits(long cost) {
        long over = used() + cost - spec.size();
        if (over <= 0) {
            return 0;
        }
        if (cost < spec.size()) {
            for (Map.Entry<Long, Long> entry :
                    entries.permits.tailMap(windowStart, false).entrySet()) {
                over -= entry.getValue();
                if (over <= 0) {
                    return entry.getKey() - windowStart;
                }
            }
        }
        return newest() - windowStart;
    }

    @Override
    void add(long cost) {
        long most = spec.isSliced() ? MAX_USED : LimitSpec.MAX_LOG_COUNT;
        append(stamp(), Math.min(cost, most - used()), slice);
    }

    private long stamp() {
        return spec.isSliced() ? Math.max(now, newest()) : now;
    }

    /** Earlier permits of the same slice move up to this time, so that none comes back early. */
    private void append(long time, long count, long sliceLength) {
        if (count > 0) {
            entries.dropUntil(windowStart);
            Map.Entry<Long, Long> last = entries.permits.lowerEntry(time);
            if (last != null && last.getKey() / sliceLength == time / sliceLength) {
                entries.add(last.getKey(), -last.getValue());
                entries.add(time, last.getValue());
            }
            entries.add(time, count);
        }
    }

    @Override
    long[] receipt(long cost) {
        return new long[] {stamp()};
    }

    @Override
    void refund(long permits, LongBuffer receipt) {
        long time = receipt.get();
        entries.dropUntil(windowStart);
        Map.Entry<Long, Long> entry = entries.permits.ceilingEntry(time);
        if (entry != null && entry.getKey() / slice == time / slice) {
            entries.add(entry.getKey(), -Math.min(permits, entry.getValue()));
        }
    }

    @Override
    void learn(long used, long untilFull) {
        entries.dropUntil(windowStart);
        append(
                windowStart + untilFull,
                used - entries.total,
                spec.isSliced() ? slice : spec.periodMicros() / LEARNED_SLICES);
        while (entries.total > used) {
            Map.Entry<Long, Long> oldest = entries.permits.firstEntry();
            entries.add(oldest.getKey(), -Math.min(entries.total - used, oldest.getValue()));
        }
    }

    @Override
    int weight() {
        return 1 + entries.permits.size() / ENTRIES_PER_WEIGHT;
    }
}
