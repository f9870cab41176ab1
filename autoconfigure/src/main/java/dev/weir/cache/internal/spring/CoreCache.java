package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.codec.ValueCodec;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.core.TypedCache;
import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.local.Terms;
import dev.weir.cache.internal.model.CacheDefinition;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.Home;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.Scope;
import dev.weir.cache.internal.parent.Inherited;
import dev.weir.cache.internal.tx.Writes;
import dev.weir.internal.aop.Call;
import dev.weir.internal.config.Durations;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.internal.key.LabelledKey;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.data.redis.cache.RedisCacheWriter;

/** Finds the entry of a Spring cache's key in the core. */
final class CoreCache {

    /** @param policy null if a {@code @Cached} method has the name, so that nothing is inherited */
    private record Opened(
            CacheDefinition definition,
            @Nullable CachePolicy policy,
            TypedCache<Object> cache,
            TypedCache<Object> loneLists) {}

    final String name;
    final NamedCache named;
    private final String countedAs;
    private final Inherited inherited;
    private final Supplier<@Nullable Home> again;
    private final CoreParts core;
    private final CachePolicy inheritedPolicy;
    private final Terms.Expiry expiry = this::lifeOf;
    private final boolean hasTtlProperty;
    private final Set<Class<?>> trusted = ConcurrentHashMap.newKeySet();

    /** Its own name in Redis, if it is counted among other names. Otherwise null. */
    private final @Nullable String ownId;

    private volatile @Nullable Opened opened;
    private volatile @Nullable Home lastHome;

    /**
     * @param countedAs the name of its cache in the core
     * @param again asks the application's manager once more which cache the calling thread gets
     */
    CoreCache(String name, String countedAs, Inherited inherited, Supplier<@Nullable Home> again, CoreParts core) {
        this.name = name;
        this.countedAs = countedAs;
        this.inherited = inherited;
        this.again = again;
        this.core = core;
        this.named = core.registry().declare(countedAs);
        this.ownId = countedAs.equals(name) ? null : KeyLayout.springId(name);
        this.inheritedPolicy = core.policies().inherit(name, inherited.settings(), inherited.habits());
        this.hasTtlProperty = core.policies().settingsOf(name).ttl() != null;
        if (ownId == null) {
            named.redefine(known -> known.openedBySpring(inheritedPolicy));
            if (inherited.id().get() != null) {
                named.homes().link(name, again, false);
            }
        }
        if (inherited.keys() != null) {
            core.registry().share();
        }
    }

    TypedCache<Object> cache() {
        return opened().cache();
    }

    CachePolicy policy() {
        return Objects.requireNonNullElse(opened().policy(), named.policy());
    }

    /** Where {@code @Cached} methods of this name store one type, Spring reads and writes their entries. */
    @SuppressWarnings("ReferenceEquality") // A definition is replaced when it changes, and every hit comes here.
    private Opened opened() {
        Opened known = opened;
        CacheDefinition definition = named.definition();
        if (known == null || known.definition() != definition) {
            ResolvableType type = named.soleType(name);
            ValueCodec<Object> codec =
                    core.codecs().widened(type != null ? type : ResolvableType.forClass(Object.class));
            known = new Opened(
                    definition,
                    definition.cachedMethods().isEmpty() ? inheritedPolicy : null,
                    core.registry().openForSpring(countedAs, codec, type != null),
                    core.registry().openForSpring(countedAs, core.codecs().ofLoneLists(), type != null));
            opened = known;
        }
        return known;
    }

    /**
     * Returns the cache that the application's manager has chosen, if it has a place of its own. Call it on the
     * caller's thread.
     */
    @Nullable
    Home home() {
        String given = inherited.id().get();
        String id = given != null ? given : ownId;
        Home home = lastHome;
        if (id != null && (home == null || !home.id().equals(id))) {
            home = new Home(id, again, inherited::idOf);
            named.homes().remember(home);
            lastHome = home;
        }
        return home;
    }

    /** Call it on the caller's thread. */
    Scope scope() {
        return Scope.of(named.scopeValue(Call.NO_ARGUMENTS), home());
    }

    /** For a call by hand, and for an eviction. */
    @Nullable
    CoreKey byHand(Scope scope, Object key, @Nullable Predicate<LocalEntry<?>> types) {
        return of(scope, key, null, types != null ? types : entry -> true, true);
    }

    /** For a method's own read or put. */
    @Nullable
    CoreKey of(Scope scope, Object key, SpringMethod method) {
        // A CacheResolver can give a cache that no annotation names.
        if (method.hasSecretKey() && !named.uses().hidesKeys()) {
            named.uses().hideKeys();
        }
        return of(scope, key, method.keyLabel(), method::mayReturn, !method.reads());
    }

    /**
     * Returns null if the key is unusable. Spring takes any object, so that must not fail the call.
     *
     * @param orText whether to fall back on the key's {@code toString}, which may be the same for unequal keys
     */
    private @Nullable CoreKey of(
            Scope scope, Object key, @Nullable String label, Predicate<LocalEntry<?>> types, boolean orText) {
        Opened known = opened();
        // all() and byIds(List.of()) both encode as [], so a lone list gets its own shape to keep them apart.
        TypedCache<Object> cache = KeyEncoder.isLoneList(key) ? known.loneLists() : known.cache();
        Terms terms = new Terms("", false, known.policy(), expiryOf(key, known), types, inherited.inMemory());
        try {
            return new CoreKey(cache, cache.key(scope, LabelledKey.of(label, key), List.of(), terms));
        } catch (IllegalArgumentException unusable) {
            String text = orText ? inherited.textOf(key) : null;
            if (text != null) {
                return of(scope, text, label, types, false);
            }
            named.warnOnce("key", "leaves a call uncached: " + unusable.getMessage(), null);
            return null;
        }
    }

    private Terms.Expiry expiryOf(Object key, Opened known) {
        RedisCacheWriter.TtlFunction ttl = inherited.ttl();
        if (ttl == null || hasTtlProperty || known.policy() == null) {
            return expiry;
        }
        return (value, put) -> {
            Duration given = ttl.getTimeToLive(key, value);
            return given.isZero() || given.isNegative() ? lifeOf(value, put) : given;
        };
    }

    /** Returns null to leave it to the policy. A put cannot be loaded again, so Weir's default TTL does not end it. */
    private @Nullable Duration lifeOf(@Nullable Object value, boolean put) {
        if (!put || policy().ttlIsSet()) {
            return null;
        }
        named.noteLastingPut();
        return Durations.NEVER;
    }

    /** Returns what an eviction of the key invalidates or, with no key, a clear. */
    List<InvalidationTarget> targetsOf(Scope scope, @Nullable Object key) {
        if (key == null || isPattern(key)) {
            return cache().allEntries(scope);
        }
        CoreKey entry = byHand(scope, key, null);
        return entry == null ? List.of() : entry.targets();
    }

    /** Whether an eviction of this key may have removed many entries from the parent's cache. */
    boolean isPattern(Object key) {
        return inherited.evictsPatterns() && key instanceof String text && text.endsWith("*");
    }

    /** Takes a type that the application's code has asked for. */
    void trust(Class<?> type) {
        if (!trusted.contains(type)) {
            core.codecs().declare(ResolvableType.forClass(type));
            trusted.add(type);
        }
    }

    boolean owns(LocalKey<?> key) {
        return key.owner() == cache() || key.owner() == opened().loneLists();
    }

    Writes writes() {
        return core.registry().writes();
    }
}
