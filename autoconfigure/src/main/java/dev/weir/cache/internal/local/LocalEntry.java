package dev.weir.cache.internal.local;

import dev.weir.cache.internal.codec.Entities;
import dev.weir.cache.internal.codec.HeapSize;
import dev.weir.cache.internal.codec.Snapshot;
import dev.weir.cache.internal.codec.ValueCodec.Encoded;
import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.EntryInfo;
import dev.weir.internal.async.Result;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A value in this JVM's memory, with what is needed to tell whether it may still be served. */
public final class LocalEntry<V> {
    /** The heap of an entry beside its value: this object, its keys, its stamp and Caffeine's nodes. */
    private static final int OVERHEAD_BYTES = 700;

    private static final int TABLE_BYTES = 64;

    /**
     * Caps a value's estimate by the length of its JSON. More than this must be objects that the application holds too.
     */
    private static final long MOST_HEAP_PER_BYTE = 64;

    /** The length of its JSON; 0 for a value that is shared as it is, and never measured. */
    private final int bytes;

    final long bornNanos;

    /** How long it is served without asking the store. */
    final long lifeNanos;

    /** How long it is kept. With {@code store: local} that is until it is too old even to be served on an error. */
    final long keepNanos;

    /** The cache's {@code max-idle} if Redis does not have the value. Otherwise 0. */
    final long idleNanos;

    /** When it was last read. That is kept up only if it has {@link #idleNanos}. */
    volatile long readNanos;

    private volatile long confirmedNanos;
    private volatile @Nullable Boolean holdsEntities;

    private final Result<V> hit;
    private final String author;
    private final boolean wasPut;
    private final boolean onlyCopy;
    private final Stamps.Watch watch;
    private boolean refreshing;
    private int heapBytes;

    /** The last list that {@link #dependsOn} has accepted. Only speed depends on it, so races do no harm. */
    private List<String> acceptedTables = List.of();

    /** Set to null once a first copy shows the value to be immutable. Two threads may both find that out. */
    private @Nullable Snapshot<V> copier;

    public LocalEntry(
            Snapshot<V> snapshot, boolean wasPut, int bytes, Stamps.Watch watch, long bornNanos, long lifeMillis) {
        this(snapshot, wasPut, bytes, watch, bornNanos, lifeMillis, lifeMillis, 0, false);
    }

    private LocalEntry(
            Snapshot<V> snapshot,
            boolean wasPut,
            int bytes,
            Stamps.Watch watch,
            long bornNanos,
            long lifeMillis,
            long keepMillis,
            long idleNanos,
            boolean onlyCopy) {
        this.onlyCopy = onlyCopy;
        this.idleNanos = idleNanos;
        this.author = snapshot.author();
        this.wasPut = wasPut;
        this.hit = Result.of(snapshot.value());
        this.copier = snapshot;
        this.bytes = bytes;
        this.watch = watch;
        this.bornNanos = bornNanos;
        this.readNanos = bornNanos;
        this.confirmedNanos = watch.realNanos();
        this.lifeNanos = TimeUnit.MILLISECONDS.toNanos(lifeMillis);
        this.keepNanos = TimeUnit.MILLISECONDS.toNanos(keepMillis);
    }

    /** The entry of a value that this node has just stored. */
    public static <V> LocalEntry<V> written(
            Encoded<V> value, boolean wasPut, Stamps.Watch watch, long bornNanos, long ttlMillis, CachePolicy policy) {
        boolean onlyCopy = policy.storesLocally() || value.staysLocal();
        long life = policy.localLifeMillis(0, ttlMillis, onlyCopy);
        long keep = onlyCopy ? ttlMillis + policy.staleIfError().toMillis() : life;
        long idle = onlyCopy ? policy.maxIdle().toNanos() : 0;
        return new LocalEntry<>(
                value.readBack(), wasPut, value.bytes().length, watch, bornNanos, life, keep, idle, onlyCopy);
    }

    /** The entry's own instance. Callers get theirs from {@link #copy}. */
    public @Nullable V value() {
        return hit.value();
    }

    /** See {@link Terms#author}. */
    String author() {
        return author;
    }

    /** Whether Redis does not have the value. */
    public boolean isOnlyCopy() {
        return onlyCopy;
    }

    public boolean wasPut() {
        return wasPut;
    }

    /** Returns the value for one caller to keep. Throws what {@link Snapshot#copy} does. */
    public Result<V> copy() {
        // An entry without stamps is never shared, so its one caller can have the entry's own instance.
        return watch.hasStamps() ? copyAnyway() : hit;
    }

    /** As {@link #copy}, also for an entry that has only one caller. */
    public Result<V> copyAnyway() {
        Snapshot<V> snapshot = copier;
        if (snapshot == null) {
            return hit;
        }
        V own = snapshot.copy();
        if (own == hit.value()) {
            copier = null;
        }
        return Result.of(own);
    }

    /** Estimates the heap that this holds. The first answer stands. */
    synchronized int heapBytes() {
        if (heapBytes == 0) {
            Snapshot<V> snapshot = copier;
            // The JSON gives a floor for a JDK type whose contents cannot be seen.
            long value = bytes == 0 ? 0 : Math.max(bytes / 2, HeapSize.of(hit.value(), MOST_HEAP_PER_BYTE * bytes));
            long copying = snapshot == null ? 0 : snapshot.copierBytes().getAsLong();
            long tables = (long) TABLE_BYTES * address().tables().size();
            heapBytes = (int) Math.min(OVERHEAD_BYTES + tables + value + copying, Integer.MAX_VALUE);
        }
        return heapBytes;
    }

    public boolean holdsEntities() {
        Boolean known = holdsEntities;
        if (known == null) {
            known = !Entities.in(hit.value()).isEmpty();
            holdsEntities = known;
        }
        return known;
    }

    /**
     * The last {@link System#nanoTime()} at which Redis confirmed it. A later invalidation may still be on its way
     * here.
     */
    public long confirmedNanos() {
        return confirmedNanos;
    }

    public void confirm(long nanos) {
        confirmedNanos = nanos;
    }

    public EntryAddress address() {
        return watch.address();
    }

    public long ageMillis(CacheClock clock) {
        return TimeUnit.NANOSECONDS.toMillis(clock.nanos() - bornNanos);
    }

    EntryInfo describe(CacheClock clock, CachePolicy policy) {
        long age = ageMillis(clock);
        long remaining = keepMillis() - (onlyCopy ? policy.staleIfError().toMillis() : 0) - age;
        long untilIdle = TimeUnit.NANOSECONDS.toMillis(readNanos + idleNanos - clock.nanos());
        return new EntryInfo(address(), age, idleNanos == 0 ? remaining : Math.min(remaining, untilIdle), bytes);
    }

    public long keepMillis() {
        return TimeUnit.NANOSECONDS.toMillis(keepNanos);
    }

    /** With {@code store: local}, this is the lease of a refresh. Returns what it was before. */
    public synchronized boolean setRefreshing(boolean now) {
        boolean before = refreshing;
        refreshing = now;
        return before;
    }

    /** Whether it has not been invalidated, and an invalidation of any of the reader's tags would reach it. */
    public boolean isValidFor(List<String> tags) {
        return watch.isIntact() && hasTags(tags);
    }

    public boolean hasTags(List<String> tags) {
        return tags.isEmpty() || address().tags().containsAll(tags);
    }

    @SuppressWarnings("ReferenceEquality") // Every hit comes here, with its policy's own list.
    public boolean dependsOn(List<String> tables) {
        if (tables == acceptedTables || tables.isEmpty()) {
            return true;
        }
        boolean all = address().tables().containsAll(tables);
        if (all) {
            acceptedTables = tables;
        }
        return all;
    }
}
