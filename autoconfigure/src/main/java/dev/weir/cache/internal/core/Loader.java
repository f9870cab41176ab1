package dev.weir.cache.internal.core;

import dev.weir.internal.async.Result;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.util.context.ContextView;

/**
 * The code behind a cache, for one call.
 *
 * @param executor runs each step that may reach users' code. It is asked for on the calling thread, after a local miss
 * @param context the caller's Reactor context, which may show that the call is made inside a load
 * @param unless true for a value that is not to be stored
 * @param again makes the same call as a {@link Role#REFRESHER}, and waits for its end; null if only the caller can load
 */
public record Loader<V>(
        Supplier<Executor> executor,
        Function<Load, CompletableFuture<Result<V>>> load,
        ContextView context,
        Predicate<@Nullable V> unless,
        Role role,
        @Nullable Runnable again) {

    public enum Role {
        /** Shares one load with all other callers. */
        CALLER,
        /** Waits for no other load, because others already wait for one of its own. */
        ALONE,
        /** Reloads an entry that is due, in the background. */
        REFRESHER
    }

    /** The same for a batch: {@code load} gets the missing ids. */
    public record Batch<K, V>(
            Executor executor,
            BiFunction<List<K>, Load, CompletableFuture<Result<Map<K, V>>>> load,
            ContextView context,
            Predicate<@Nullable V> unless,
            Role role,
            Runnable again) {}
}
