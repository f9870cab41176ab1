package dev.weir.cache.internal.model;

import dev.weir.internal.key.LabelledKey;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The cache that the application's own {@code CacheManager} has chosen for a call, such as one tenant's.
 *
 * @param id its name in Redis, which alone decides equality
 * @param again asks the manager once more, on the calling thread
 * @param texts gives the text that the manager makes of a key of the application's own class, or null
 */
public record Home(String id, Supplier<@Nullable Home> again, Function<Object, @Nullable String> texts) {

    @Nullable
    String textOf(Object key) {
        return texts.apply(key instanceof LabelledKey labelled && labelled.key() != null ? labelled.key() : key);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Home that && id.equals(that.id);
    }

    @Override
    public int hashCode() {
        return id.hashCode();
    }
}
