package dev.weir.cache.internal;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The method behind a cache, for one call.
 *
 * @param optional whether it returns an {@code Optional}, whose content is what is cached
 * @param unless true for a value that is not to be stored
 */
record Loader(NamedCache cache, Execution execution, boolean optional, Predicate<@Nullable Object> unless) {

    private record Load(NamedCache cache, Flight.Key key) {}

    private static final ThreadLocal<@Nullable Deque<Load>> IN_PROGRESS = new ThreadLocal<>();

    /** Whether the caller is itself loading this entry, and would wait for itself. */
    boolean isReentrant(Flight.Key key) {
        Deque<Load> loads = IN_PROGRESS.get();
        return (loads != null && loads.contains(new Load(cache, key))) || execution.isInside(key);
    }

    CompletableFuture<Result> load(Flight.Key key) {
        cache.stats().misses.increment();
        Deque<Load> loads = IN_PROGRESS.get();
        if (loads == null) {
            loads = new ArrayDeque<>();
            IN_PROGRESS.set(loads);
        }
        loads.push(new Load(cache, key));
        try {
            return timed(null, key);
        } finally {
            loads.pop();
            if (loads.isEmpty()) {
                IN_PROGRESS.remove();
            }
        }
    }

    CompletableFuture<Result> loadMany(@Nullable Object[] arguments, int keys) {
        cache.stats().misses.add(keys);
        return timed(arguments, null);
    }

    private CompletableFuture<Result> timed(@Nullable Object @Nullable [] arguments, Flight.@Nullable Key key) {
        long start = System.nanoTime();
        return execution.proceed(arguments, key).thenApply(result -> {
            cache.stats().loadNanos.add(System.nanoTime() - start);
            cache.stats().loads.increment();
            if (result.error() != null) {
                cache.stats().failedLoads.increment();
            }
            return optional && result.value() instanceof Optional<?> value ? Result.of(value.orElse(null)) : result;
        });
    }
}
