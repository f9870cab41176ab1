package dev.weir.cache.internal.local;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.RemovalCause;
import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.EntryInfo;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One cache's entries in this JVM. Caffeine bounds them. Expiry is checked here, because it also depends on an entry's
 * stamps and on whether this node hears invalidations.
 */
public final class LocalCache implements HeapBudget.Holder {
    private static final int EVICTED_AT_ONCE = 16;

    private static final long LIFE_WITHOUT_CHANNEL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final CacheClock clock;
    private final BooleanSupplier channelUp;
    private final Cache<LocalKey<?>, LocalEntry<?>> entries;
    private final AtomicLong heldBytes = new AtomicLong();

    private volatile int leastWeight;

    /** Null if this cache has a bound of its own. */
    private final @Nullable HeapBudget budget;

    public LocalCache(CachePolicy policy, CacheClock clock, BooleanSupplier channelUp, HeapBudget shared) {
        this.budget = policy.sharesHeap() ? shared : null;
        this.clock = clock;
        this.channelUp = channelUp;
        this.entries = Caffeine.newBuilder()
                .maximumWeight(0)
                .<LocalKey<?>, LocalEntry<?>>weigher((key, entry) -> Math.max(leastWeight, entry.heapBytes()))
                .removalListener((@Nullable LocalKey<?> key, @Nullable LocalEntry<?> entry, RemovalCause cause) ->
                        count(-Objects.requireNonNull(entry).heapBytes()))
                .executor(Runnable::run)
                .build();
        resize(policy);
        if (budget != null) {
            budget.join(this);
        }
    }

    /** Caffeine takes one bound. An entry weighs at least local-memory / local-size, which bounds the count too. */
    public void resize(CachePolicy policy) {
        long memory = Math.max(0, policy.localMemory());
        long size = Math.max(1, Math.min(policy.localSize(), memory));
        leastWeight = (int) Math.min(Integer.MAX_VALUE, memory / size);
        entries.policy().eviction().orElseThrow().setMaximum(leastWeight * size);
    }

    public <V> @Nullable LocalEntry<V> get(LocalKey<V> key) {
        return find(key, false);
    }

    /** As {@link #get}, but also gives an entry that is due for refresh or kept to be served on an error. */
    public <V> @Nullable LocalEntry<V> getKept(LocalKey<V> key) {
        return find(key, true);
    }

    @SuppressWarnings("unchecked") // put ties an entry's type to its key's.
    private <V> @Nullable LocalEntry<V> find(LocalKey<V> key, boolean kept) {
        LocalEntry<?> entry = entries.getIfPresent(key);
        if (entry == null || !isAlive(entry, kept ? entry.keepNanos : entry.lifeNanos, key.tags())) {
            return null;
        }
        if (entry.idleNanos > 0) {
            entry.readNanos = clock.nanos();
        }
        return (LocalEntry<V>) entry;
    }

    public <V> void put(LocalKey<V> key, LocalEntry<V> entry) {
        if (isAlive(entry, entry.keepNanos, List.of())) {
            count(entry.heapBytes());
            entries.put(key, entry);
            if (budget != null) {
                budget.enforce();
            }
        }
    }

    public void remove(LocalKey<?> key, LocalEntry<?> entry) {
        entries.asMap().remove(key, entry);
    }

    /** Frees the memory of dead entries that no call has replaced. */
    public void sweep() {
        entries.asMap().values().removeIf(entry -> !isAlive(entry, entry.keepNanos, List.of()));
    }

    /** Describes the live entries at some addresses. It looks at every entry. */
    public List<EntryInfo> describe(Predicate<EntryAddress> wanted, CachePolicy policy) {
        return entries.asMap().values().stream()
                .filter(entry -> wanted.test(entry.address()) && isAlive(entry, entry.keepNanos, List.of()))
                .map(entry -> entry.describe(clock, policy))
                .toList();
    }

    public long size() {
        entries.cleanUp();
        return entries.estimatedSize();
    }

    @Override
    public long heldBytes() {
        return heldBytes.get();
    }

    @Override
    public boolean evictSome() {
        Set<LocalKey<?>> coldest = entries.policy()
                .eviction()
                .orElseThrow()
                .coldest(EVICTED_AT_ONCE)
                .keySet();
        entries.invalidateAll(coldest);
        return !coldest.isEmpty();
    }

    private void count(long bytes) {
        heldBytes.addAndGet(bytes);
        if (budget != null) {
            budget.add(bytes);
        }
    }

    private boolean isAlive(LocalEntry<?> entry, long lifeNanos, List<String> tags) {
        long now = clock.nanos();
        long age = now - entry.bornNanos;
        // On a reconnect, all stamps are broken before the channel counts as up. This reads the two in the other order,
        // so it cannot see the channel up and still trust a stamp that missed messages while it was down.
        return age < lifeNanos
                && (entry.idleNanos == 0 || now - entry.readNanos < entry.idleNanos)
                && (channelUp.getAsBoolean() || age < LIFE_WITHOUT_CHANNEL_NANOS)
                && entry.isValidFor(tags);
    }
}
