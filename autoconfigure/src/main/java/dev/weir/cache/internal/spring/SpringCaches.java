package dev.weir.cache.internal.spring;

import dev.weir.cache.Invalidates;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.local.RecentMisses;
import dev.weir.cache.internal.model.CacheSettings;
import dev.weir.cache.internal.model.Home;
import dev.weir.cache.internal.parent.Inherited;
import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.aop.StartupChecks;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.config.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.function.SingletonSupplier;

/** Opens Spring's caches on the core. All of Weir's managers share it. */
public final class SpringCaches {

    private static final Log LOG = LogFactory.getLog(SpringCaches.class);

    /**
     * Further names, as of one cache for each tenant, share their counts and their local memory. Their entries stay
     * apart.
     */
    static final int MOST_NAMES_COUNTED = 500;

    private static final String OTHER_NAMES = "(other names)";

    private final Supplier<CoreParts> core;
    private final boolean enabled;
    private final Supplier<Set<String>> invalidatedByWeir;
    private final RecentMisses recent = new RecentMisses();
    private final Map<String, NamedCache> counted = new ConcurrentSkipListMap<>();
    private final Set<String> staying = ConcurrentHashMap.newKeySet();
    private final List<BiConsumer<String, NamedCache>> listeners = new ArrayList<>();

    /**
     * The core is fetched on first use, as JPA waits for the manager and a user's key converter may need a repository.
     */
    public SpringCaches(Supplier<CoreParts> core, boolean enabled, ConfigurableListableBeanFactory beans) {
        this.invalidatedByWeir = SingletonSupplier.of(() -> namesInvalidatedIn(beans));
        this.core = SingletonSupplier.of(core);
        this.enabled = enabled;
    }

    boolean isEnabled() {
        return enabled;
    }

    boolean isInvalidatedByWeir(String name) {
        return invalidatedByWeir.get().contains(Names.identity(name));
    }

    /** Reads the beans' classes, as the core may be absent, or may not have met those beans yet. */
    private static Set<String> namesInvalidatedIn(ConfigurableListableBeanFactory beans) {
        return StartupChecks.beanClasses(beans).values().stream()
                .flatMap(type ->
                        AdvisedMethod.annotatedIn(type, List.of(Invalidates.class, Invalidates.List.class)).stream())
                .flatMap(method -> Stream.concat(
                        method.onMethod(Invalidates.class).stream(), method.onClass(Invalidates.class).stream()))
                .map(found -> Names.identity(String.valueOf(beans.resolveEmbeddedValue(found.name()))))
                .collect(Collectors.toSet());
    }

    CoreParts core() {
        return core.get();
    }

    Stream<String> names() {
        return counted.keySet().stream().filter(name -> !name.equals(OTHER_NAMES));
    }

    /** Tells the listener of every cache, once: those there are, and each later one as it is created. */
    public synchronized void onCache(BiConsumer<String, NamedCache> listener) {
        listeners.add(listener);
        counted.forEach(listener);
    }

    /** @param again asks the manager for the name once more */
    SpringCache open(String name, Inherited inherited, Supplier<@Nullable Home> again) {
        CoreParts parts = core.get();
        parts.policies().problems().throwIfAny();
        String countedAs = count(name, parts);
        CoreCache entries = new CoreCache(name, countedAs, inherited, again, parts);
        return new SpringCache(entries, recent, parts.continuations(), new CacheWrites(entries, recent));
    }

    private synchronized String count(String name, CoreParts parts) {
        NamedCache known = parts.registry().find(name);
        boolean declared = (known != null && known.name().equals(name))
                || !parts.policies().settingsOf(name).equals(CacheSettings.UNSET);
        String countedAs =
                declared || counted.containsKey(name) || counted.size() < MOST_NAMES_COUNTED ? name : OTHER_NAMES;
        NamedCache named = parts.registry().declare(countedAs);
        if (counted.putIfAbsent(countedAs, named) == null) {
            listeners.forEach(listener -> listener.accept(countedAs, named));
        }
        return countedAs;
    }

    void noteStays(String name, String why) {
        if (staying.size() < MOST_NAMES_COUNTED && staying.add(name)) {
            LOG.warn("The cache '" + Names.printable(name) + "' stays with its CacheManager, as " + why);
        }
    }

    /** Clears each cache in every home that this node has met. */
    void clearAll() {
        if (!counted.isEmpty()) {
            CallerThread.await(core().registry()
                    .writes()
                    .invalidateNowAndAtEnd(counted.values().stream()
                            .flatMap(cache -> cache.allEntriesOfAllHomes(null).stream())
                            .toList()));
        }
    }
}
