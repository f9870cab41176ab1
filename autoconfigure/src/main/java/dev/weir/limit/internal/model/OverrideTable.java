package dev.weir.limit.internal.model;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** This node's copy of all limits' {@link Overrides}, which a call reads without going to Redis. */
public final class OverrideTable {

    private volatile Map<String, Overrides> byName = Map.of();
    private volatile int nodes;

    public @Nullable Overrides of(String canonicalName) {
        return byName.get(canonicalName);
    }

    /** Returns how many nodes have outbound limits, as last seen, or 0 if this one has never been among them. */
    public int nodes() {
        return nodes;
    }

    public void sawNodes(int count) {
        nodes = count;
    }

    public void replace(Map<String, Overrides> byCanonicalName) {
        byName = Map.copyOf(byCanonicalName);
    }
}
