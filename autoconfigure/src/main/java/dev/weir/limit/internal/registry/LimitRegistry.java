package dev.weir.limit.internal.registry;

import dev.weir.internal.config.Misspellings;
import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import dev.weir.internal.config.Settings;
import dev.weir.limit.OnRedisFailure;
import dev.weir.limit.internal.model.LimitDefinition;
import dev.weir.limit.internal.model.LimitPolicy;
import dev.weir.limit.internal.model.LimitSettings;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.model.OverrideTable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Every limit of the application, by name. */
public final class LimitRegistry {

    private static final int MAX_NAMES_FROM_CODE = 1000;

    private final String keyPrefix;
    private volatile LimitSettings defaults;
    private final boolean weirEnabled;
    private final OverrideTable overrides = new OverrideTable();
    private final Map<String, NamedLimit> limits = new ConcurrentHashMap<>();
    private final Set<NamedLimit> inProperties = ConcurrentHashMap.newKeySet();
    private final Set<NamedLimit> awaited = new HashSet<>();
    private final List<Consumer<NamedLimit>> listeners = new ArrayList<>();

    private int namesFromCode;
    private volatile boolean started;

    public LimitRegistry(
            String prefix, Map<String, LimitSettings> properties, LimitSettings defaults, boolean weirEnabled) {
        this.keyPrefix = prefix + ":l:";
        this.defaults = defaults;
        this.weirEnabled = weirEnabled;
        properties.forEach((name, settings) -> inProperties.add(add(name, settings)));
    }

    /** Returns what the Redis key of every limit starts with. */
    public String keyPrefix() {
        return keyPrefix;
    }

    public OverrideTable overrides() {
        return overrides;
    }

    public boolean isWeirEnabled() {
        return weirEnabled;
    }

    public List<NamedLimit> all() {
        return limits.values().stream()
                .sorted(Comparator.comparing(NamedLimit::name))
                .toList();
    }

    /** Returns the outbound limits of which a node takes its share in an outage. */
    public List<NamedLimit> outbound() {
        return limits.values().stream()
                .filter(limit -> limit.isActive()
                        && limit.policy().outbound()
                        && limit.policy().onRedisFailure() == OnRedisFailure.LOCAL)
                .toList();
    }

    public boolean hasUrls() {
        return limits.values().stream()
                .anyMatch(limit -> limit.definition().properties().urls() != null);
    }

    public @Nullable NamedLimit find(String name) {
        return limits.get(Names.canonical(name));
    }

    /** Calls the listener for each limit that there is, and for each that comes later. */
    public synchronized void onEach(Consumer<NamedLimit> listener) {
        listeners.add(listener);
        all().forEach(listener);
    }

    /** Returns the settings that a method with this annotation would have, without registering anything. */
    public LimitSettings settings(String name, LimitSettings annotation) {
        NamedLimit limit = find(name);
        return limit != null ? limit.definition().settings(annotation) : Settings.merge(annotation, defaults);
    }

    public synchronized NamedLimit findOrAdd(String name) {
        NamedLimit limit = find(name);
        return limit != null ? limit : add(name, LimitSettings.UNSET);
    }

    /** Returns the name for limits that code brings along. */
    public NamedLimit forCode(String name) {
        String invalid = Names.whyInvalid(name);
        if (invalid != null) {
            throw new IllegalArgumentException(invalid);
        }
        NamedLimit limit = find(name);
        return limit != null ? limit : addForCode(name);
    }

    /** Returns a limit that has a rate. During start-up its annotation may not have been read yet. */
    public NamedLimit defined(String name) {
        if (!started) {
            synchronized (this) {
                NamedLimit limit = forCode(name);
                awaited.add(limit);
                return limit;
            }
        }
        NamedLimit limit = find(name);
        if (limit == null || !isDefined(limit)) {
            throw new IllegalArgumentException(unknown(name));
        }
        return limit;
    }

    /** Checks every limit, once all annotations have been read. */
    public synchronized void finish(Collection<Class<?>> beanClasses, Problems problems) {
        Problems inDefaults = new Problems();
        checkDefaults(defaults, inDefaults);
        problems.addAll(inDefaults);
        for (NamedLimit limit : inDefaults.isEmpty() ? all() : List.<NamedLimit>of()) {
            Problems own = new Problems();
            LimitPolicy policy = limit.definition().resolve(own);
            problems.addAll(own);
            if (own.isEmpty() && !isDefined(limit, policy)) {
                if (awaited.contains(limit)) {
                    problems.add("RateLimiters.get", unknown(limit.name()));
                } else if (inProperties.contains(limit)) {
                    LogFactory.getLog(LimitRegistry.class)
                            .warn("weir.limits." + limit.name() + " has no rate, and no annotation has that name."
                                    + " Unless RateLimiters.of uses it, check its spelling.");
                }
            }
        }
        Map<String, LimitSettings> unused = new TreeMap<>();
        for (NamedLimit limit : inProperties) {
            LimitDefinition definition = limit.definition();
            if (definition.annotations().isEmpty()
                    && !definition.properties().selectsRequests()
                    && !awaited.contains(limit)) {
                unused.put(limit.name(), definition.properties());
            }
        }
        Misspellings.check(
                "weir.limits", unused, all().stream().map(NamedLimit::name).toList(), beanClasses, problems);
        started = true;
    }

    static void checkDefaults(LimitSettings given, Problems problems) {
        if (given.selectsRequests() || given.refinesPaths()) {
            problems.add(
                    "weir.defaults.limit",
                    "paths, routes, urls, exclude-paths, methods and stage belong to one limit. Move them to weir.limits.<name>");
        }
        LimitPolicy.of("weir.defaults.limit", LimitSettings.UNSET, given, problems);
    }

    /** Takes the defaults and the names that the properties have after a refresh. */
    void refreshed(LimitSettings newDefaults, Collection<NamedLimit> named) {
        defaults = newDefaults;
        inProperties.addAll(named);
    }

    LimitSettings defaults() {
        return defaults;
    }

    /** Returns whether properties or an annotation give the limit its terms. */
    public boolean isDefined(NamedLimit limit) {
        return isDefined(limit, limit.policy());
    }

    private boolean isDefined(NamedLimit limit, LimitPolicy policy) {
        return policy.base() != null && isDeclared(limit);
    }

    private boolean isDeclared(NamedLimit limit) {
        return inProperties.contains(limit) || !limit.definition().annotations().isEmpty();
    }

    private String unknown(String name) {
        List<String> names =
                all().stream().filter(this::isDeclared).map(NamedLimit::name).toList();
        return "No limit with a rate is named '%s'. Set weir.limits.<name>.rate, or use RateLimiters.of. The names are %s"
                .formatted(Names.printable(name), names);
    }

    private synchronized NamedLimit addForCode(String name) {
        NamedLimit limit = find(name);
        if (limit != null) {
            return limit;
        }
        if (namesFromCode == MAX_NAMES_FROM_CODE) {
            throw new IllegalArgumentException("Code may name " + MAX_NAMES_FROM_CODE + " limits, and '" + name
                    + "' is one more. Put what varies by caller in the key, not in the name");
        }
        namesFromCode++;
        return add(name, LimitSettings.UNSET);
    }

    private NamedLimit add(String name, LimitSettings properties) {
        NamedLimit limit = new NamedLimit(
                new LimitDefinition(name, properties, defaults, Map.of()), keyPrefix, overrides, weirEnabled);
        limits.put(Names.canonical(name), limit);
        listeners.forEach(listener -> listener.accept(limit));
        return limit;
    }
}
