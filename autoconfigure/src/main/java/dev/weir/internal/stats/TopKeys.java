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
 * Counts recent calls by key, in bounded memory. When it is full it forgets the lesser half, as the Space-Saving
 * algorithm does one key at a time. So neither a flood of one-off keys nor a long past hides a key that is frequent
 * now.
 */
public final class TopKeys {

    private static final int MAX_KEYS = 200;
    private static final int PICKS_UNTIL_RARER = 256;

    /** The mask at which picking stops, after some 65,000 calls. */
    private static final int STOPPED = 255;

    private static final class Count {
        final LongAdder sum = new LongAdder();

        /** What the key may have had when it was last forgotten. It decides who stays, and is never shown. */
        final long headStart;

        /** The calls that its picks in this step stand for. */
        long picked;

        Count(long headStart) {
            this.headStart = headStart;
        }
    }

    private volatile Map<String, Count> current = new ConcurrentHashMap<>();
    private Map<String, Count> previous = Map.of();
    private long headStart;

    /** One call in {@code mask + 1} is picked. A race on it only changes how many are. */
    private int mask;

    private int picks;
    private long callsPicked;
    private long callsBeforeStep;

    /**
     * Returns how many calls this one stands for, or 0 if it is not to be counted. The first calls of a step are all
     * picked, later ones ever more rarely, and in the end none. So counting costs a busy node next to nothing.
     */
    public int pick() {
        int skipped = mask;
        return skipped == STOPPED || (ThreadLocalRandom.current().nextInt() & skipped) != 0 ? 0 : skipped + 1;
    }

    /** Takes what {@link #pick} gave. A key's first pick counts as one call, as there may have been no other. */
    public synchronized void addPicked(String key, int calls) {
        callsPicked += calls;
        if (++picks % PICKS_UNTIL_RARER == 0) {
            mask = Math.min(2 * mask + 1, STOPPED);
        }
        Count known = current.get(key);
        if (known == null) {
            admit(key).sum.increment();
        } else {
            known.sum.add(calls);
            known.picked += calls;
        }
    }

    /**
     * Begins to pick again. If picking had stopped, the calls since then are shared out as the earlier ones were.
     *
     * @param calls how many have ever been offered to {@link #pick}
     */
    public synchronized void endStep(long calls) {
        double unseen = mask == STOPPED ? Math.max(0, calls - callsBeforeStep - callsPicked) : 0;
        for (Count count : current.values()) {
            count.sum.add((long) (unseen * count.picked / Math.max(callsPicked, 1)));
            count.picked = 0;
        }
        callsBeforeStep = calls;
        callsPicked = 0;
        picks = 0;
        mask = 0;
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
            current.forEach((known, count) -> ranks.put(known, count.sum.sum() + count.headStart));
            highestFirst(ranks).skip(MAX_KEYS / 2).forEach(rare -> {
                current.remove(rare.getKey());
                headStart = Math.max(headStart, rare.getValue());
            });
        }
        return current.computeIfAbsent(key, first -> new Count(headStart));
    }

    private static Stream<Map.Entry<String, Long>> highestFirst(Map<String, Long> counts) {
        return counts.entrySet().stream().sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()));
    }
}
