package dev.weir.limit.internal.model;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** This node's copy of all limits' {@link Overrides}, which a call reads without going to Redis. */
public final class OverrideTable {

    private volatile Map<String, Overrides> byName = Map.of();

    public @Nullable Overrides of(String canonicalName) {
        return byName.get(canonicalName);
    }

    public void replace(Map<String, Overrides> byCanonicalName) {
        byName = Map.copyOf(byCanonicalName);
    }
}
