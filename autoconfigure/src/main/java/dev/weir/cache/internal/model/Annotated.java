package dev.weir.cache.internal.model;

import dev.weir.cache.internal.model.CacheSettings.Refresh;
import dev.weir.cache.internal.model.CacheSettings.Store;
import dev.weir.internal.expression.Expr;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the {@code @Cached} annotations of one name set. Null means unset. */
public record Annotated(
        Map<Lifetime, Duration> lifetimes,
        @Nullable Store store,
        @Nullable Refresh refresh,
        @Nullable Expr ttlFrom) {
    public static final Annotated NOTHING = new Annotated(Map.of(), null, null, null);

    /** Returns these settings, with the other's where these are unset. */
    public Annotated orElse(Annotated other) {
        Map<Lifetime, Duration> merged = new HashMap<>(other.lifetimes);
        merged.putAll(lifetimes);
        return new Annotated(
                merged,
                store != null ? store : other.store,
                refresh != null ? refresh : other.refresh,
                ttlFrom != null ? ttlFrom : other.ttlFrom);
    }
}
