package dev.weir.internal.stats;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/**
 * Counts recent calls by key, in bounded memory. When it is full it forgets the lesser half, as the Space-Saving algorithm
 * does one key at a time. So neither a flood of one-off keys nor a long past hides a key that is frequent now.
 */
public final class TopKeys {

    private static final int MAX_KEYS = 200;
    private static final int PICKS_PER_STEP = 256;
    private static final int RAREST_PICK = 1 << 20;

    /** {@code headStart} is what the key may have had when it was last forgotten. It decides who stays, and is never shown. */
    private record Count(LongAdder sum, long headStart) {
        long rank() {
            return sum.sum() + headStart;
        }
    }

    private volatile Map<String, Count> current = new ConcurrentHashMap<>();
    private Map<String, Count> previous = Map.of();
    private long headStart;

    /** One call in {@code mask + 1} is picked. Races on these two only change how many are. */
    private int mask;

    private int picks;

    /**
     * Returns how many calls this one stands for, or 0 if it is not to be counted. The first calls after {@link #pickAll}
     * are all picked, and later ones ever more rarely, so that counting costs a busy node next to nothing.
     */
    public int pick() {
        int skipped = mask;
        if ((ThreadLocalRandom.current().nextInt() & skipped) != 0) {
            return 0;
        }
        if (++picks >= PICKS_PER_STEP && skipped < RAREST_PICK) {
            picks = 0;
            mask = 2 * skipped + 1;
        }
        return skipped + 1;
    }

    public void pickAll() {
        picks = 0;
        mask = 0;
    }

    /** Takes what {@link #pick} gave. A key's first pick counts as one call, as there may have been no other. */
    public void addPicked(String key, int calls) {
        add(key, current.containsKey(key) ? calls : 1);
    }

    public void add(String key, long amount) {
        Count count = current.get(key);
        (count != null ? count : admit(key)).sum.add(amount);
    }

    /** Starts a new period, and forgets the one before the last. */
    public synchronized void rotate() {
        previous = current;
        current = new ConcurrentHashMap<>();
        headStart = 0;
    }

    /** Returns the keys with the highest counts in this period and the last, highest first. */
    public synchronized List<Map.Entry<String, Long>> top(int keys) {
        Map<String, Long> sums = new HashMap<>();
        for (Map<String, Count> period : List.of(previous, current)) {
            period.forEach((key, count) -> sums.merge(key, count.sum.sum(), Long::sum));
        }
        return highestFirst(sums).filter(sum -> sum.getValue() > 0).limit(keys).toList();
    }

    private synchronized Count admit(String key) {
        if (current.size() >= MAX_KEYS) {
            Map<String, Long> ranks = new HashMap<>();
            current.forEach((known, count) -> ranks.put(known, count.rank()));
            highestFirst(ranks).skip(MAX_KEYS / 2).forEach(rare -> {
                current.remove(rare.getKey());
                headStart = Math.max(headStart, rare.getValue());
            });
        }
        return current.computeIfAbsent(key, first -> new Count(new LongAdder(), headStart));
    }

    private static Stream<Map.Entry<String, Long>> highestFirst(Map<String, Long> counts) {
        return counts.entrySet().stream().sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()));
    }
}
