package dev.weir.cache.internal.core;

import dev.weir.cache.internal.model.Home;
import dev.weir.cache.internal.model.Scope;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The caches that the application's own {@code CacheManager} gives for one name, such as one for each tenant. */
public final class Homes {

    /** Where one call reads, and where it invalidates. An empty home is the cache's own place. */
    public record Chosen(@Nullable Home toRead, List<Optional<Home>> toInvalidate) {
        static final Chosen NONE = new Chosen(null, List.of(Optional.empty()));
    }

    /** A clear of all homes reaches only those that are remembered. */
    private static final int MOST_REMEMBERED = 10_000;

    private static final Pattern HOME_ID = Pattern.compile("[@=][!-z~&&[^:]]{1,128}");

    private final Map<String, Home> met = new ConcurrentHashMap<>();

    /** For each spelling of the cache's name, a function that asks the manager for the current home. */
    private final Map<String, Supplier<@Nullable Home>> askers = new ConcurrentHashMap<>();

    private volatile @Nullable Supplier<@Nullable Home> forReads;

    public void remember(Home home) {
        if (met.size() < MOST_REMEMBERED) {
            met.putIfAbsent(home.id(), home);
        }
    }

    /**
     * Has Weir's own annotations ask the manager too.
     *
     * @param reads false to ask it only for invalidations
     */
    public void link(String spelling, Supplier<@Nullable Home> asker, boolean reads) {
        askers.putIfAbsent(spelling, asker);
        if (reads && forReads == null) {
            forReads = asker;
        }
    }

    /**
     * Takes a home that only another node has met. It is good for invalidations and lookups, which never ask the
     * manager.
     */
    public void rememberFromAnotherNode(String id) {
        if (HOME_ID.matcher(id).matches()) {
            remember(new Home(id, () -> null, key -> null));
        }
    }

    public Set<String> ids() {
        return met.keySet();
    }

    /** Asks the manager. Call it on the caller's thread. */
    public Chosen choose() {
        if (askers.isEmpty()) {
            return Chosen.NONE;
        }
        List<Optional<Home>> all = askers.values().stream()
                .map(asker -> Optional.ofNullable(asker.get()))
                .distinct()
                .toList();
        return new Chosen(toRead(), all);
    }

    @Nullable
    Home toRead() {
        Supplier<@Nullable Home> asker = forReads;
        return asker == null ? null : asker.get();
    }

    public boolean isLinked() {
        return !askers.isEmpty();
    }

    /** Returns the cache's own place, and each home that this node has met. */
    public List<Scope> all(@Nullable String scope) {
        return Stream.concat(
                        Stream.of(Scope.of(scope, null)), met.values().stream().map(home -> new Scope(scope, home)))
                .toList();
    }
}
