package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.tx.Writes;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.key.KeyEncoder;
import java.math.BigInteger;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The writing half of Spring's {@code Cache}. A call is null where the application writes by hand. */
record CacheWrites(CoreCache entries, RecentMisses recent) {
    private static final Pattern WHOLE_NUMBER = Pattern.compile("-?\\d{1,100}");
    private static final Pattern UUID_TEXT = Pattern.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");

    void put(Object key, @Nullable Object value, @Nullable CacheCall call) {
        CoreKey entry = call != null && call.fill(entries, key, value)
                ? null
                : entries.of(CacheCall.scopeIn(call, entries.named), key);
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
        List<CoreKey> evicted = spellings(CacheCall.scopeIn(call, entries.named), key);
        boolean held = !evicted.isEmpty()
                && evicted.get(0).cache().isHeld(evicted.get(0).key());
        evicted.forEach(recent::take);
        remove(targetsOf(evicted), immediately, call);
        return held;
    }

    void clear(boolean immediately, @Nullable CacheCall call) {
        recent.forget(entries);
        remove(entries.cache().allEntries(CacheCall.scopeIn(call, entries.named)), immediately, call);
    }

    /** Returns what an eviction of the key invalidates or, with no key, a clear. */
    List<InvalidationTarget> targetsOf(@Nullable String scope, @Nullable Object key) {
        return key == null ? entries.cache().allEntries(scope) : targetsOf(spellings(scope, key));
    }

    private static List<InvalidationTarget> targetsOf(List<CoreKey> evicted) {
        return evicted.stream()
                .flatMap(entry -> entry.cache().entries(entry.key()).stream())
                .toList();
    }

    private List<CoreKey> spellings(@Nullable String scope, Object key) {
        return spellingsOf(key)
                .map(spelling -> entries.of(scope, spelling))
                .filter(Objects::nonNull)
                .toList();
    }

    /** {@code RedisCacheManager} turns keys into text, so code that comes from it may evict 7 as "7". */
    private static Stream<Object> spellingsOf(Object key) {
        if (key instanceof String text) {
            return WHOLE_NUMBER.matcher(text).matches()
                    ? Stream.of(key, new BigInteger(text))
                    : UUID_TEXT.matcher(text).matches() ? Stream.of(key, UUID.fromString(text)) : Stream.of(key);
        }
        return KeyEncoder.isWholeNumberOrUuid(key) ? Stream.of(key, key.toString()) : Stream.of(key);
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
