package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.core.Load;
import dev.weir.cache.internal.core.Loader;
import dev.weir.cache.internal.core.Loader.Role;
import dev.weir.cache.internal.local.RecentMisses;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.tx.Writes;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.async.Result;
import dev.weir.internal.config.Names;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessResourceFailureException;
import reactor.util.context.Context;

/** The writes of Spring's {@code Cache}. A call is null where the application writes by hand. */
record CacheWrites(CoreCache entries, RecentMisses recent) {

    /** An eviction may remove the first offer of a {@code putIfAbsent} before it is seen to be stored. */
    private static final int OFFERS = 3;

    void put(Object key, @Nullable Object value, @Nullable CacheCall call) {
        CoreKey entry = call != null && call.fill(entries, key, value) ? null : CacheCall.entryIn(call, entries, key);
        if (entry == null) {
            return;
        }
        Long missedNanos = recent.take(entry.key());
        CallWrite.notePut(entry::targets);
        if (call == null) {
            CallerThread.await(entry.cache().putByHand(entry.key(), value, missedNanos));
        } else {
            call.write().put(entry, value, call.context());
        }
    }

    /**
     * Of callers on all nodes who find no entry, one stores its value and gets null, and the others get that value. It
     * waits for no commit. It throws if the value cannot be stored, as the next caller would win too.
     */
    @Nullable
    Result<Object> putIfAbsent(Object key, @Nullable Object value) {
        CoreKey entry = entries.policy().enabled() ? entries.byHand(entries.scope(), key, null) : null;
        if (entry == null) {
            return null;
        }
        recent.take(entry.key());
        Result<Object> present = entry.inMemory(Context.empty(), false);
        present = present != null ? present : entry.peek().hit();
        if (present != null) {
            return present;
        }
        CallWrite.notePut(entry::targets);
        for (int offers = 0; offers < OFFERS; offers++) {
            present = offer(entry, value);
            if (present != null || value == null || !isMissing(entry)) {
                return present;
            }
        }
        throw new DataAccessResourceFailureException("Cache '" + Names.printable(entries.name)
                + "' cannot store the value of a putIfAbsent, as Redis is unavailable or the value cannot be cached");
    }

    /** Returns another caller's value, or null if this one was taken. */
    private static @Nullable Result<Object> offer(CoreKey entry, @Nullable Object value) {
        AtomicBoolean taken = new AtomicBoolean();
        Function<Load, CompletableFuture<Result<Object>>> give = load -> {
            taken.set(true);
            return Result.of(value).toFuture();
        };
        Result<Object> result = CallerThread.run(thread -> entry.cache()
                .getOrPut(
                        entry.key(),
                        new Loader<>(() -> thread, give, Context.empty(), any -> false, Role.CALLER, null)));
        return taken.get() ? null : result;
    }

    /** A transaction that has evicted the key does not look at it, so its miss has no time and proves nothing. */
    private static boolean isMissing(CoreKey entry) {
        return !entry.cache().isHeld(entry.key()) && entry.peek().missedNanos() != null;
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
        recent.take(entry.key());
        remove(entry.targets(), immediately, call);
        return held;
    }

    void clear(boolean immediately, @Nullable CacheCall call) {
        recent.forget(entries::owns);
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
