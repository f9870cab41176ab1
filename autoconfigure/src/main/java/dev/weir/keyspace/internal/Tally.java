package dev.weir.keyspace.internal;

import dev.weir.keyspace.BigKey;
import dev.weir.keyspace.ScanProgress;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/** The largest keys seen so far, each once, and the totals of all. */
final class Tally {

    private final int n;
    private final TreeSet<BigKey> largest =
            new TreeSet<>(Comparator.comparingLong(BigKey::bytes).reversed().thenComparing(BigKey::key));
    private final Map<String, BigKey> byName = new HashMap<>();
    private Totals totals = new Totals(0, 0, 0);

    Tally(int n) {
        if (n < 1 || n > 100_000) {
            throw new IllegalArgumentException("bigKeys can report 1 to 100,000 keys, but was asked for " + n + ".");
        }
        this.n = n;
    }

    void addPage(List<BigKey> page) {
        long bytes = 0;
        for (BigKey key : page) {
            bytes += key.bytes();
            BigKey earlier = byName.put(key.key(), key);
            if (earlier != null) {
                largest.remove(earlier);
            }
            largest.add(key);
            if (largest.size() > n) {
                BigKey smallest = largest.last();
                largest.remove(smallest);
                byName.remove(smallest.key());
            }
        }
        totals = new Totals(totals.pages() + 1, totals.keys() + page.size(), totals.bytes() + bytes);
    }

    List<BigKey> largest() {
        return List.copyOf(largest);
    }

    Totals totals() {
        return totals;
    }

    record Totals(long pages, long keys, long bytes) implements ScanProgress {}
}
