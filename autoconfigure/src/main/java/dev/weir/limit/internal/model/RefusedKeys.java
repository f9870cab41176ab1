package dev.weir.limit.internal.model;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/**
 * Counts one limit's recent refusals by key, in bounded memory. When it is full it forgets the half that were refused
 * least, so a flood of one-off keys does not push out a frequent one. A count is never too high.
 */
public final class RefusedKeys {

    private static final int MAX_KEYS = 200;

    private volatile Map<String, LongAdder> current = new ConcurrentHashMap<>();
    private volatile Map<String, LongAdder> previous = Map.of();

    public void count(String key) {
        LongAdder count = current.get(key);
        (count != null ? count : add(key)).increment();
    }

    /** Starts a new period, and forgets the one before the last. */
    public synchronized void rotate() {
        previous = current;
        current = new ConcurrentHashMap<>();
    }

    /** Returns the keys with the most refusals in this period and the last, highest first. */
    public synchronized List<Map.Entry<String, Long>> top(int keys) {
        return ranked(List.of(previous, current)).limit(keys).toList();
    }

    private synchronized LongAdder add(String key) {
        if (current.size() >= MAX_KEYS) {
            ranked(List.of(current)).skip(MAX_KEYS / 2).forEach(rare -> current.remove(rare.getKey()));
        }
        return current.computeIfAbsent(key, first -> new LongAdder());
    }

    private static Stream<Map.Entry<String, Long>> ranked(List<Map<String, LongAdder>> periods) {
        Map<String, Long> sums = new HashMap<>();
        periods.forEach(counts -> counts.forEach((key, count) -> sums.merge(key, count.sum(), Long::sum)));
        return sums.entrySet().stream().sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()));
    }
}
