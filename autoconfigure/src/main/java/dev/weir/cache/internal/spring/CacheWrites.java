package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.tx.Writes;
import dev.weir.internal.async.CallerThread;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The writing half of Spring's {@code Cache}. A call is null where the application writes by hand. */
record CacheWrites(CoreCache entries, RecentMisses recent) {

    void put(Object key, @Nullable Object value, @Nullable CacheCall call) {
        CoreKey entry = call != null && call.fill(entries, key, value) ? null : CacheCall.entryIn(call, entries, key);
        if (entry == null) {
            return;
        }
        Long missedNanos = recent.take(entry);
        CallWrite.notePut(() -> entry.cache().entries(entry.key()));
        if (call == null) {
            CallerThread.await(entry.cache().putByHand(entry.key(), value, missedNanos));
        } else {
            call.write().put(entry, value, call.context());
        }
    }

    /** Returns whether this node's memory had the entry. */
    boolean evict(Object key, boolean immediately, @Nullable CacheCall call) {
        if (entries.isPattern(key)) {
            clear(immediately, call);
            return false;
        }
        CoreKey entry = entries.byHand(CacheCall.scopeIn(call, entries), key, null);
        if (entry == null) {
            return false;
        }
        boolean held = entry.cache().isHeld(entry.key());
        recent.take(entry);
        remove(entry.cache().entries(entry.key()), immediately, call);
        return held;
    }

    void clear(boolean immediately, @Nullable CacheCall call) {
        recent.forget(entries);
        remove(entries.cache().allEntries(CacheCall.scopeIn(call, entries)), immediately, call);
    }

    /** An immediate eviction is repeated when its write is over, as others may load the old row meanwhile. */
    private void remove(List<InvalidationTarget> targets, boolean immediately, @Nullable CacheCall call) {
        Writes writes = entries.writes();
        if (call == null) {
            CallerThread.await(immediately ? writes.invalidateNowAndAtEnd(targets) : writes.invalidate(targets));
        } else if (immediately) {
            // A method that is also @Cacheable on this cache evicts in order to reload.
            if (!(call.method.reads() && call.method.names().contains(entries.name))) {
                call.write().evictAgainAfterMethod(targets);
            }
            call.waitFor(writes.invalidateNowAndAtEnd(targets));
        } else {
            call.write().evict(writes, targets, call.context());
        }
    }
}
