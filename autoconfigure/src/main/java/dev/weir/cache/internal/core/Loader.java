package dev.weir.cache.internal.core;

import dev.weir.internal.async.Result;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The code behind a cache, for one call.
 *
 * @param executor runs each step that may reach users' code. It is asked for on the calling thread, after a local miss
 * @param load starts the load, which has the given id
 * @param isInside whether the call was made inside the load with an id, in a way that its thread does not show
 * @param unless true for a value that is not to be stored
 */
public record Loader<V>(
        Supplier<Executor> executor,
        Function<Object, CompletableFuture<Result<V>>> load,
        Predicate<Object> isInside,
        Predicate<@Nullable V> unless) {

    /** The same for a batch: {@code load} gets the missing ids. */
    public record Batch<K, V>(
            Executor executor,
            Function<List<K>, CompletableFuture<Result<Map<K, V>>>> load,
            Predicate<@Nullable V> unless) {}
}
