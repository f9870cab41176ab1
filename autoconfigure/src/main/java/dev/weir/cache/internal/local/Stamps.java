package dev.weir.cache.internal.local;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.KeyLayout;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ConcurrentMap;
import org.jspecify.annotations.Nullable;

/**
 * This node's record of what has been invalidated. There is a stamp for each key, cache, scope and tag in use. Breaking
 * one disables every local entry and flight that holds it, without visiting them. A stamp exists only while something
 * holds it, which bounds their number.
 */
public final class Stamps {

    private static final class Stamp {
        volatile boolean broken;
    }

    /** The stamps of one entry, from one moment on. As after Redis's {@code WATCH}, any later invalidation shows. */
    @SuppressWarnings("ArrayRecordComponent") // Every local hit walks it, and nothing compares it.
    public record Watch(EntryAddress address, long sinceNanos, Stamp @Nullable [] stamps) {

        public boolean hasStamps() {
            return stamps != null;
        }

        /** Whether the entry is known not to have been invalidated since. */
        public boolean isIntact() {
            if (stamps == null) {
                return false;
            }
            for (Stamp stamp : stamps) {
                if (stamp.broken) {
                    return false;
                }
            }
            return true;
        }
    }

    private final KeyLayout layout;
    private final CacheClock clock;
    private final ConcurrentMap<String, Stamp> byId = Caffeine.newBuilder()
            .weakValues()
            .executor(Runnable::run)
            .<String, Stamp>build()
            .asMap();

    public Stamps(KeyLayout layout, CacheClock clock) {
        this.layout = layout;
        this.clock = clock;
    }

    public Watch watch(EntryAddress address) {
        List<String> ids = layout.targetIds(address);
        Stamp[] stamps = new Stamp[ids.size()];
        Arrays.setAll(stamps, i -> byId.computeIfAbsent(ids.get(i), id -> new Stamp()));
        return new Watch(address, clock.nanos(), stamps);
    }

    /** Saves the cost of stamps for a read whose value goes to one caller and is not kept. */
    public Watch withoutStamps(EntryAddress address) {
        return new Watch(address, clock.nanos(), null);
    }

    public void breakStamp(String targetId) {
        // It is broken before it leaves the map, because a second invalidation that finds no stamp returns at once.
        byId.computeIfPresent(targetId, (same, stamp) -> {
            stamp.broken = true;
            return null;
        });
    }
}
