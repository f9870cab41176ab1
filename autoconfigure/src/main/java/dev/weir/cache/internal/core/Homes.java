package dev.weir.cache.internal.core;

import dev.weir.cache.internal.model.Home;
import dev.weir.cache.internal.model.Scope;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The caches that the application's own {@code CacheManager} gives for one name, such as one for each tenant. */
public final class Homes {

    /** Past this many, an operator's clear does not reach a further one. */
    private static final int MOST_REMEMBERED = 10_000;

    private final Map<String, Home> met = new ConcurrentHashMap<>();

    /** Each asks the manager, under one spelling of the name. */
    private final List<Supplier<@Nullable Home>> askers = new CopyOnWriteArrayList<>();

    private volatile @Nullable Supplier<@Nullable Home> forReads;

    public void remember(Home home) {
        if (met.size() < MOST_REMEMBERED) {
            met.putIfAbsent(home.id(), home);
        }
    }

    /**
     * Has Weir's own annotations ask the manager too.
     *
     * @param reads false if only invalidations are to
     */
    public void link(Supplier<@Nullable Home> asker, boolean reads) {
        askers.add(asker);
        if (reads && forReads == null) {
            forReads = asker;
        }
    }

    Set<String> ids() {
        return met.keySet();
    }

    @Nullable
    Home toRead() {
        Supplier<@Nullable Home> asker = forReads;
        return asker == null ? null : asker.get();
    }

    List<Scope> toInvalidate(@Nullable String scope) {
        return askers.isEmpty()
                ? List.of(Scope.of(scope, null))
                : askers.stream()
                        .map(asker -> Scope.of(scope, asker.get()))
                        .distinct()
                        .toList();
    }

    /** Returns the cache's own place, and each home that this node has met. */
    public List<Scope> all(@Nullable String scope) {
        return Stream.concat(
                        Stream.of(Scope.of(scope, null)), met.values().stream().map(home -> new Scope(scope, home)))
                .toList();
    }
}
