package dev.weir.cache.internal.local;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.Writers;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.ConcurrentMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * This node's record of what has been invalidated. There is a stamp for each key, cache, scope, tag and table in use.
 * Breaking one disables every local entry and flight that holds it, without visiting them. A stamp exists only while
 * something holds it, which bounds their number.
 *
 * <p>Stamps are broken under this object's lock. Whoever takes it sees all of an invalidation, or none.
 */
public final class Stamps {

    private static final class Stamp {
        volatile boolean broken;
    }

    /**
     * The stamps of one entry, from one moment on. As after Redis's {@code WATCH}, any later invalidation shows.
     *
     * @param sinceNanos that moment on the {@link CacheClock}
     * @param realNanos the same in {@link System#nanoTime()}
     */
    @SuppressWarnings("ArrayRecordComponent") // Every local hit walks it, and nothing compares it.
    public record Watch(EntryAddress address, long sinceNanos, long realNanos, Stamp @Nullable [] stamps) {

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
    private final RecentChanges recent;
    private final ConcurrentMap<String, Stamp> byId = Caffeine.newBuilder()
            .weakValues()
            .executor(Runnable::run)
            .<String, Stamp>build()
            .asMap();

    public Stamps(KeyLayout layout, CacheClock clock) {
        this.layout = layout;
        this.clock = clock;
        this.recent = new RecentChanges(layout);
    }

    public RecentChanges recent() {
        return recent;
    }

    public Watch watch(EntryAddress address) {
        List<String> ids = layout.targetIds(address);
        Stamp[] stamps = new Stamp[ids.size()];
        Arrays.setAll(stamps, i -> stampOf(ids.get(i)));
        return new Watch(address, clock.nanos(), System.nanoTime(), stamps);
    }

    /**
     * Adds the stamps of an entry's tables, once those are known. They show changes from now on, so the caller must
     * look for earlier ones afterwards.
     */
    public Watch withTables(Watch watch, List<String> tables) {
        EntryAddress address = watch.address.withTables(tables);
        Stamp[] before = watch.stamps;
        if (before == null || tables.isEmpty()) {
            return new Watch(address, watch.sinceNanos, watch.realNanos, before);
        }
        Stream<Stamp> more = Stream.concat(
                        Stream.of(layout.allTables()), tables.stream().map(layout::table))
                .map(target -> stampOf(target.id()));
        return new Watch(
                address,
                watch.sinceNanos,
                watch.realNanos,
                Stream.concat(Stream.of(before), more).distinct().toArray(Stamp[]::new));
    }

    /** Returns a test that holds until the target is invalidated, or a message of that may have been missed. */
    public BooleanSupplier watch(InvalidationTarget target) {
        Stamp own = stampOf(target.id());
        Stamp all = stampOf(layout.everything().id());
        return () -> !own.broken && !all.broken;
    }

    /** Whether this node has heard of a change to any of the tables since a {@link System#nanoTime()}. */
    public boolean haveChanged(List<String> tables, long sinceNanos) {
        return !tables.isEmpty() && recent.last(layout.addressOfTables(tables), Writers.ANY) > sinceNanos;
    }

    private Stamp stampOf(String targetId) {
        return byId.computeIfAbsent(targetId, id -> new Stamp());
    }

    /** Saves the cost of stamps for a read whose value goes to one caller and is not kept. */
    public Watch withoutStamps(EntryAddress address) {
        return new Watch(address, clock.nanos(), System.nanoTime(), null);
    }

    public void invalidate(Collection<InvalidationTarget> targets, String writer) {
        List<String> ids = new ArrayList<>(targets.size());
        targets.forEach(target -> ids.add(target.id()));
        invalidateIds(ids, writer, RecentChanges.LONG_AGO);
    }

    /** Breaks the stamps of a change. See {@link RecentChanges#record} for {@code calledNanos}. */
    public synchronized void invalidateIds(List<String> targetIds, String writer, long calledNanos) {
        for (String id : targetIds) {
            // A load takes its stamps first, and reads the recent changes second. With the opposite order here, it
            // either holds the stamp that is broken, or sees the record.
            recent.record(id, writer, calledNanos);
            breakStamp(id);
        }
    }

    /** Disables every local entry, although nothing is known to have changed. */
    public synchronized void breakAll() {
        breakStamp(layout.everything().id());
    }

    private void breakStamp(String targetId) {
        byId.computeIfPresent(targetId, (same, stamp) -> {
            stamp.broken = true;
            return null;
        });
    }
}
