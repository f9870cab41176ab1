package dev.weir.keyspace.internal;

import java.util.LinkedHashSet;
import java.util.Set;

/**
 * The names that a scan returned last, by which it drops repeats in bounded memory. When its table shrinks, Redis
 * repeats the buckets just before the cursor, so a repeat is among the latest names unless nearly all have gone.
 */
final class RecentNames {

    /** Twice the largest page. */
    static final int MOST = 200_000;

    private final Set<String> names = new LinkedHashSet<>();

    /** Returns false for a repeat. */
    synchronized boolean add(String name) {
        boolean added = names.add(name);
        if (names.size() > MOST) {
            names.remove(names.iterator().next());
        }
        return added;
    }
}
