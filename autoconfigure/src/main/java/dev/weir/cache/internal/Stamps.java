package dev.weir.cache.internal;

import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.List;
import java.util.concurrent.ConcurrentMap;

/**
 * This node's record of what has been invalidated. Breaking one stamp disables every local copy and flight that holds
 * it, at no cost per holder. A stamp exists only while something holds it, which bounds their number.
 */
final class Stamps {

    private static final class Stamp {
        volatile boolean broken;
    }

    /** The stamps of one entry, as they were at one moment. */
    static final class Held {

        private final Stamp[] stamps;

        private Held(Stamp[] stamps) {
            this.stamps = stamps;
        }

        boolean areIntact() {
            for (Stamp stamp : stamps) {
                if (stamp.broken) {
                    return false;
                }
            }
            return true;
        }
    }

    private final ConcurrentMap<String, Stamp> byId = Caffeine.newBuilder()
            .weakValues()
            .executor(Runnable::run)
            .<String, Stamp>build()
            .asMap();

    Held take(List<String> ids) {
        Stamp[] stamps = new Stamp[ids.size()];
        for (int i = 0; i < stamps.length; i++) {
            stamps[i] = byId.computeIfAbsent(ids.get(i), id -> new Stamp());
        }
        return new Held(stamps);
    }

    void breakStamp(String id) {
        // Broken before it leaves the map: a second invalidation that finds no stamp may return at once.
        byId.computeIfPresent(id, (same, stamp) -> {
            stamp.broken = true;
            return null;
        });
    }
}
