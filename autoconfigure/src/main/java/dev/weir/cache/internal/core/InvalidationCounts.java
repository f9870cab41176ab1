package dev.weir.cache.internal.core;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.remote.Backend;
import dev.weir.cache.internal.remote.Invalidator;
import dev.weir.internal.stats.Change;
import dev.weir.internal.stats.ChangeLog;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Counts this node's writes by what they invalidate, and logs their clears. One key can be many targets, so a write
 * counts once for each cache and kind.
 */
public final class InvalidationCounts {

    public final LongAdder tags = new LongAdder();
    public final LongAdder tables = new LongAdder();

    /** Clears of all caches. */
    public final LongAdder clears = new LongAdder();

    private final KeyLayout layout;
    private final Invalidator invalidator;
    private final ChangeLog changes;
    private final Function<String, @Nullable NamedCache> finder;
    private final Cache<String, NamedCache> byPlace =
            Caffeine.newBuilder().maximumSize(10_000).executor(Runnable::run).build();

    /** {@code finder} gives the cache that has entries under a name in Redis. */
    InvalidationCounts(Backend backend, ChangeLog changes, Function<String, @Nullable NamedCache> finder) {
        this.layout = backend.layout();
        this.invalidator = backend.invalidator();
        this.changes = changes;
        this.finder = finder;
    }

    void count(Collection<InvalidationTarget> targets, CompletableFuture<?> sent) {
        Set<LongAdder> counted = new HashSet<>(2);
        for (InvalidationTarget target : targets) {
            String place = target.cache();
            NamedCache cache = place == null ? null : byPlace.asMap().computeIfAbsent(place, finder);
            if (cache != null && target.isEntry()) {
                counted.add(cache.stats().keyInvalidations);
            } else if (cache != null && counted.add(cache.stats().clears)) {
                logClear(
                        cache.name(),
                        target.equals(layout.cache(requireNonNull(place), null)) ? "" : "one scope",
                        sent);
            } else if (layout.isTable(target)) {
                counted.add(tables);
            } else if (target.equals(layout.everything()) && counted.add(clears)) {
                logClear(Change.What.ALL, "", sent);
            } else if (layout.isTag(target)) {
                counted.add(tags);
            }
        }
        counted.forEach(LongAdder::increment);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void logClear(String name, String detail, CompletableFuture<?> sent) {
        changes.addByCode(
                new Change.What(Change.Action.CLEAR, Change.Target.CACHE, name, Change.What.ALL, detail),
                sent,
                done -> invalidator.pending() == 0 ? Change.Outcome.DONE : Change.Outcome.PENDING);
    }
}
