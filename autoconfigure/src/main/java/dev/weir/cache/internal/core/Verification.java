package dev.weir.cache.internal.core;

import static java.util.Objects.requireNonNull;

import dev.weir.cache.internal.codec.HeapSize;
import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.ValueCodec;
import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.remote.EntryStore;
import dev.weir.cache.internal.remote.Read;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.async.Result;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.util.context.ContextView;

/** Runs the method behind cached entries again, and compares the result with them. It stores nothing. */
record Verification<V>(CacheParts<V> parts) {

    CompletableFuture<Result<V>> run(LocalKey<V> key, Loader<V> loader) {
        Executor executor = loader.executor().get();
        LocalEntry<V> entry = find(key);
        if (entry == null) {
            return Result.<V>of(null).toFuture();
        }
        return load(key, loader.context(), loader.load())
                .thenApplyAsync(
                        loaded -> {
                            if (loaded.error() == null) {
                                compare(key, entry, loaded.value(), loader.unless());
                            }
                            return loaded;
                        },
                        executor);
    }

    <K> CompletableFuture<Result<Map<K, V>>> run(Map<K, LocalKey<V>> keysById, Loader.Batch<K, V> loader) {
        Map<K, LocalEntry<V>> entries = new LinkedHashMap<>();
        keysById.forEach((id, key) -> entries.compute(id, (same, none) -> find(key)));
        if (entries.isEmpty()) {
            return Result.of(Map.<K, V>of()).toFuture();
        }
        return load(
                        keysById.values().iterator().next(),
                        loader.context(),
                        load -> loader.load().apply(new ArrayList<>(entries.keySet()), load))
                .thenApplyAsync(
                        loaded -> {
                            Map<K, V> values = loaded.value();
                            if (values != null && entries.keySet().containsAll(values.keySet())) {
                                entries.forEach((id, entry) -> compare(
                                        requireNonNull(keysById.get(id)), entry, values.get(id), loader.unless()));
                            }
                            return Result.of(Map.<K, V>of());
                        },
                        loader.executor());
    }

    /** Waits for what a caller would be served. A put does not count, as it is not the method's. */
    private @Nullable LocalEntry<V> find(LocalKey<V> key) {
        LocalEntry<V> entry = parts.cache().local().get(key);
        if (entry == null) {
            EntryAddress address = parts.reader().addressToLoad(key);
            Read read = CallerThread.run(thread -> parts.cache().store().read(key, address, EntryStore.Mode.STALE, 0));
            entry = read instanceof Read.Hit ? parts.reader().decode(key, read) : null;
        }
        return entry != null && !entry.wasPut() && key.terms().accept(entry) ? entry : null;
    }

    private <T> CompletableFuture<Result<T>> load(
            LocalKey<V> key, ContextView context, Function<Load, CompletableFuture<Result<T>>> code) {
        return parts.runner()
                .start(
                        null,
                        0,
                        parts.reader().originOf(context),
                        parts.cache().policyOf(key),
                        (outdated, tables) -> {},
                        null,
                        code);
    }

    private void compare(LocalKey<V> key, LocalEntry<V> entry, @Nullable V loaded, Predicate<@Nullable V> unless) {
        // A value that is declined may belong to another key, as when the caller has changed an argument.
        if (loaded != null && unless.test(loaded)) {
            return;
        }
        String before = textOf(entry.value());
        String now = textOf(loaded);
        if (before == null || now == null) {
            return;
        }
        if (before.equals(now) || (isUnordered(loaded) && partsOf(before).equals(partsOf(now)))) {
            parts.cache().stats().verifiedFresh.increment();
        } else {
            parts.verifier().suspect(parts.cache(), key, entry);
        }
    }

    /**
     * Returns the value as it would be stored after it was read back, or null if it cannot be. An entity's
     * {@code equals} is no use.
     */
    private @Nullable String textOf(@Nullable V value) {
        ValueCodec<V> codec = parts.reader().codec();
        long most = parts.cache().policy().maxValueSize();
        try {
            return new String(
                    codec.encode(codec.encode(value, most).readBack().value(), most)
                            .bytes(),
                    StandardCharsets.ISO_8859_1);
        } catch (UnfitException unfit) {
            return null;
        }
    }

    /** The order of a set or a map may differ from load to load. */
    private static boolean isUnordered(@Nullable Object value) {
        return HeapSize.holds(value, part -> part instanceof Set || part instanceof Map);
    }

    private static List<String> partsOf(String json) {
        return Stream.of(json.split("[\\[\\]{},]+", -1)).sorted().toList();
    }
}
