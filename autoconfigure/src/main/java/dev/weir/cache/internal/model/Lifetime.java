package dev.weir.cache.internal.model;

import dev.weir.cache.Cached;
import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The durations that both {@link Cached} and the properties can give. */
@SuppressWarnings("ImmutableEnumChecker") // The functions are accessors.
public enum Lifetime {
    TTL("ttl", Cached::ttl, CacheSettings::ttl),
    LOCAL_TTL("localTtl", Cached::localTtl, CacheSettings::localTtl),
    NULL_TTL("nullTtl", Cached::nullTtl, CacheSettings::nullTtl),
    REFRESH_AFTER("refreshAfter", Cached::refreshAfter, CacheSettings::refreshAfter),
    STALE_IF_ERROR("staleIfError", Cached::staleIfError, CacheSettings::staleIfError);

    public final String attribute;
    public final Function<Cached, String> inAnnotation;
    public final Function<CacheSettings, @Nullable Duration> inSettings;

    Lifetime(
            String attribute,
            Function<Cached, String> inAnnotation,
            Function<CacheSettings, @Nullable Duration> inSettings) {
        this.attribute = attribute;
        this.inAnnotation = inAnnotation;
        this.inSettings = inSettings;
    }

    public @Nullable String whyInvalid(@Nullable Duration value) {
        boolean tooShort = value != null && value.toMillis() == 0 && (this == TTL || !value.isZero());
        String fix = this == TTL ? ". To turn a cache off, set enabled: false" : ", or 0";
        return tooShort ? "must be 1ms or more" + fix : null;
    }
}
