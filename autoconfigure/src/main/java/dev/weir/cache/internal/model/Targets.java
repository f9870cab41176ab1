package dev.weir.cache.internal.model;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A set of invalidation targets that has a bound. Past it, keys become clears. It is not thread-safe. */
public final class Targets {

    private static final int MAX_TARGETS = 10_000;

    private final KeyLayout layout;
    private final Map<String, InvalidationTarget> byId = new LinkedHashMap<>();

    public Targets(KeyLayout layout) {
        this.layout = layout;
    }

    /** Returns what the set has gained. */
    public List<InvalidationTarget> add(Collection<InvalidationTarget> targets) {
        List<InvalidationTarget> gained = new ArrayList<>(targets.size());
        for (InvalidationTarget target : targets) {
            if (byId.putIfAbsent(target.id(), target) == null) {
                gained.add(target);
            }
        }
        return byId.size() <= MAX_TARGETS ? gained : add(layout.widen(take()));
    }

    /** Whether any of them invalidates the entry. */
    public boolean reach(EntryAddress address) {
        return !byId.isEmpty() && layout.targetIds(address).stream().anyMatch(byId::containsKey);
    }

    public List<InvalidationTarget> all() {
        return new ArrayList<>(byId.values());
    }

    public void clear() {
        byId.clear();
    }

    /** Returns them all, and empties the set. */
    public List<InvalidationTarget> take() {
        List<InvalidationTarget> all = all();
        byId.clear();
        return all;
    }
}
