package dev.weir.cache.internal.model;

import static java.util.Objects.requireNonNullElse;

import dev.weir.cache.internal.model.CacheSettings.Refresh;
import dev.weir.cache.internal.model.CacheSettings.Store;
import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import dev.weir.internal.config.Settings;
import dev.weir.internal.expression.AttributeReader;
import dev.weir.internal.expression.Expr;
import dev.weir.internal.expression.Expressions;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;
import org.springframework.util.unit.DataSize;

/** Checks the cache properties, and merges them with a cache's annotations into its policy. */
public final class CachePolicies {

    private static final Duration MINUTE = Duration.ofMinutes(1);
    private static final Duration HALF_MINUTE = Duration.ofSeconds(30);
    private static final DataSize LARGEST_LOCAL_VALUE = DataSize.ofMegabytes(256);

    private static final String NO_SCOPE = "none";

    private final CacheSettings defaults;
    private final Map<String, CacheSettings> byName = new HashMap<>();
    private final Collection<String> names;
    private final Map<String, Expr> scopes = new HashMap<>();
    private final Map<String, Expr> ttlFroms = new HashMap<>();
    private final boolean hasRedis;
    private final boolean enabled;
    private final Problems problems = new Problems();

    /**
     * {@code enabled} is {@code weir.enabled}, which can be false here only in an application that was processed ahead
     * of time.
     */
    public CachePolicies(
            CacheSettings defaults,
            Map<String, CacheSettings> named,
            Expressions expressions,
            boolean hasRedis,
            boolean enabled) {
        this.enabled = enabled;
        this.hasRedis = hasRedis;
        this.defaults = defaults;
        this.names = named.keySet();
        check("weir.defaults.cache", defaults, expressions);
        named.forEach((name, settings) -> {
            byName.put(Names.ofProperty(name), settings);
            check("weir.caches." + name, settings, expressions);
        });
    }

    /** The caches that have properties of their own. */
    public Collection<String> names() {
        return names;
    }

    public Problems problems() {
        return problems;
    }

    public CacheSettings settingsOf(String name) {
        return byName.getOrDefault(Names.ofProperty(name), CacheSettings.UNSET);
    }

    public Tables defaultTables() {
        return defaults.parsedTables();
    }

    /** Every scope expression that some cache may have. */
    public Collection<Expr> scopes() {
        return scopes.values();
    }

    /** Defines a cache whose annotations have not been read. */
    public CacheDefinition define(String name) {
        CachePolicy policy = resolve(name, CacheSettings.UNSET, null);
        Expr scope = policy.scope() == null ? null : scopes.get(policy.scope());
        return new CacheDefinition(name, policy, scope, List.of(), List.of(), false);
    }

    /**
     * Strongest first: the name's properties, what is declared for it, the default properties, and what is built in.
     *
     * @param declared by its annotations
     * @param declaredTtlFrom the annotations' expression, which was checked against its method
     */
    public CachePolicy resolve(String name, CacheSettings declared, @Nullable Expr declaredTtlFrom) {
        return policyOf(Settings.merge(settingsOf(name), declared, defaults), declaredTtlFrom);
    }

    /**
     * The same for a Spring cache. Its manager's settings take the place of annotations. {@code habits} are how such a
     * manager behaves when nothing is set, and rank just above what is built in.
     */
    public CachePolicy inherit(String name, CacheSettings managers, CacheSettings habits) {
        return policyOf(Settings.merge(settingsOf(name), managers, defaults, habits), null);
    }

    private CachePolicy policyOf(CacheSettings all, @Nullable Expr declaredTtlFrom) {
        Duration ttl = requireNonNullElse(all.ttl(), MINUTE);
        Store store = hasRedis ? requireNonNullElse(all.store(), Store.REDIS) : Store.LOCAL;
        Expr ttlFrom = declaredTtlFrom != null && declaredTtlFrom.text().equals(all.ttlFrom())
                ? declaredTtlFrom
                : ttlFroms.get(all.ttlFrom());
        long maxValueSize = bytes(requireNonNullElse(all.maxValueSize(), "1MB"));
        return new CachePolicy(
                ttl,
                all.ttl() != null,
                requireNonNullElse(all.maxIdle(), Duration.ZERO),
                requireNonNullElse(all.sourceLag(), Duration.ZERO),
                store == Store.LOCAL ? ttl : requireNonNullElse(all.localTtl(), lesser(ttl, MINUTE)),
                requireNonNullElse(all.nullTtl(), lesser(ttl, HALF_MINUTE)),
                requireNonNullElse(all.refreshAfter(), Duration.ZERO),
                requireNonNullElse(all.staleIfError(), Duration.ZERO),
                requireNonNullElse(all.localSize(), 10_000L),
                bytes(requireNonNullElse(all.localMemory(), "32MB")),
                all.localMemory() == null,
                store == Store.LOCAL ? maxValueSize : Math.min(maxValueSize, CachePolicy.LARGEST_VALUE_BYTES),
                requireNonNullElse(all.jitter(), 0.1),
                requireNonNullElse(all.loadWait(), Duration.ofSeconds(10)),
                NO_SCOPE.equalsIgnoreCase(all.scope()) ? null : all.scope(),
                enabled && requireNonNullElse(all.enabled(), true),
                store,
                all.store() != null,
                requireNonNullElse(all.refresh(), Refresh.CALLER),
                ttlFrom == null ? null : new TtlFrom(ttlFrom, all.ttl()),
                requireNonNullElse(all.copy(), true),
                all.parsedTables(),
                all.verifiedShare());
    }

    private void check(String path, CacheSettings settings, Expressions expressions) {
        settings.check((setting, why) -> problems.add(path + "." + Names.kebab(setting), why));
        if (settings.localSize() != null && settings.localSize() < 0) {
            problems.add(path + ".local-size", "must be 0 or more");
        }
        if (settings.jitter() != null && !(settings.jitter() >= 0 && settings.jitter() < 1)) {
            problems.add(path + ".jitter", "must be at least 0 and less than 1. Write 0.1 for up to 10% early");
        }
        if (settings.localMemory() != null && bytes(settings.localMemory()) < 0) {
            problems.add(path + ".local-memory", notASize(settings.localMemory()));
        }
        if (settings.maxValueSize() != null) {
            long bytes = bytes(settings.maxValueSize());
            boolean local = !hasRedis || Settings.merge(settings, defaults).store() == Store.LOCAL;
            if (bytes < 0) {
                problems.add(path + ".max-value-size", notASize(settings.maxValueSize()));
            } else if (bytes < 1 || bytes > (local ? LARGEST_LOCAL_VALUE.toBytes() : CachePolicy.LARGEST_VALUE_BYTES)) {
                problems.add(
                        path + ".max-value-size",
                        "must be from 1B to 8MB, as a larger value holds up Redis."
                                + " With store: local beside it, it may be 256MB");
            }
        }
        var reader = new AttributeReader(expressions, path + ".scope", null, problems);
        Expr scope = NO_SCOPE.equalsIgnoreCase(settings.scope())
                ? null
                : reader.expression("scope", settings.scope(), Expr.Stage.BEFORE);
        if (scope != null) {
            scopes.putIfAbsent(scope.text(), scope);
        }
        Expr ttlFrom = TtlFrom.parse(
                new AttributeReader(expressions, path + ".ttl-from", null, problems), "ttl-from", settings.ttlFrom());
        if (ttlFrom != null) {
            ttlFroms.putIfAbsent(ttlFrom.text(), ttlFrom);
        }
    }

    /** Negative if the text is no size. A bare number is refused, as it is for durations. */
    private static long bytes(String text) {
        String compact = StringUtils.trimAllWhitespace(text).toUpperCase(Locale.ROOT);
        try {
            return compact.matches("0|\\d+[KMGT]?B") ? DataSize.parse(compact).toBytes() : -1;
        } catch (IllegalArgumentException | ArithmeticException tooLarge) {
            return -1;
        }
    }

    private static String notASize(String text) {
        return "'" + text + "' is not a size. Write a whole number and a unit: 900B, 512KB, 32MB or 1GB";
    }

    private static Duration lesser(Duration a, Duration b) {
        return a.compareTo(b) <= 0 ? a : b;
    }
}
