package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.core.Peek;
import dev.weir.cache.internal.tx.InvalidationTiming;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.key.KeyEncoder;
import java.math.BigInteger;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The writing half of Spring's {@code Cache}. A call is null where the application writes by hand. */
record CacheWrites(Entries entries, RecentMisses recent) {
    private static final Pattern WHOLE_NUMBER = Pattern.compile("-?\\d{1,100}");
    private static final Pattern UUID_TEXT = Pattern.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");

    void put(Object key, @Nullable Object value, @Nullable CacheCall call) {
        Entry entry = call != null && call.fill(entries, key, value)
                ? null
                : entries.of(CacheCall.scopeIn(call, entries.named), key);
        if (entry == null) {
            return;
        }
        Peek<Object> miss = recent.take(entry);
        if (call == null) {
            CallerThread.run(thread -> entry.cache().put(entry.key(), value, miss, thread));
        } else if ((call.method.timing() == InvalidationTiming.BOTH || call instanceof AsyncCall)
                && entries.isInTransaction()) {
            // A put would be dropped by a rollback that the method's own write survives, or leave this transaction's
            // thread.
            call.write(() -> entry.invalidate(call.method.timing()));
        } else {
            call.write(() -> entry.cache().put(entry.key(), value, null, call.executor()));
        }
    }

    /** Returns whether this node's memory had the entry. */
    boolean evict(Object key, boolean immediately, @Nullable CacheCall call) {
        String scope = CacheCall.scopeIn(call, entries.named);
        List<Entry> evicted = spellingsOf(key)
                .map(spelling -> entries.of(scope, spelling))
                .filter(Objects::nonNull)
                .toList();
        boolean held = !evicted.isEmpty()
                && evicted.get(0).cache().isHeld(evicted.get(0).key());
        evicted.forEach(recent::take);
        remove(
                call,
                immediately,
                timing -> entries.cache()
                        .invalidate(evicted.stream().map(Entry::key).toList(), timing));
        return held;
    }

    void clear(boolean immediately, @Nullable CacheCall call) {
        String scope = CacheCall.scopeIn(call, entries.named);
        recent.forget(entries);
        remove(call, immediately, timing -> entries.cache().clear(scope, timing));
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

    /** An immediate eviction in a transaction is repeated at its commit, as others may load the old row meanwhile. */
    private static void remove(
            @Nullable CacheCall call,
            boolean immediately,
            Function<InvalidationTiming, CompletableFuture<?>> invalidation) {
        InvalidationTiming timing = immediately
                ? InvalidationTiming.BOTH
                : call == null ? InvalidationTiming.AFTER_COMMIT : call.method.timing();
        if (call == null) {
            CallerThread.await(invalidation.apply(timing));
        } else {
            call.write(() -> invalidation.apply(timing));
        }
    }
}
