package dev.weir.actuate.internal;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.SharedKeys;
import dev.weir.internal.async.Threads;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.internal.redis.PrimaryStatus;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.keyspace.BigKey;
import dev.weir.keyspace.internal.RedisKeyspace;
import dev.weir.keyspace.internal.Survey;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.registry.LimitRegistry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/**
 * Measures the keys under the application's prefix, on every primary. If the application has shared caches, it measures
 * those of all applications too. The report has these fields:
 *
 * <ul>
 *   <li>{@code complete}: false if time ran out. The figures then cover only the keys seen.
 *   <li>{@code keys}, {@code bytes}: the totals. Bytes are by {@code MEMORY USAGE}, and a key that {@code SCAN} repeats
 *       counts twice.
 *   <li>{@code limits}, {@code caches}, {@code geoIndexes}: {@code keys} and {@code bytes} by name, largest first. Geo
 *       indexes, and names that this node does not know, show in lower case without punctuation.
 *   <li>{@code cacheVersions}: the keys that make tags, scopes, tables and clears work. They grow with the number of
 *       distinct tags and scopes.
 *   <li>{@code other}: other keys under the prefix, such as those of the overrides and the nodes, and names beyond
 *       2,000 of a kind.
 *   <li>{@code largest}: the {@code top} keys, each with {@code key}, {@code type}, {@code length} and {@code bytes}.
 * </ul>
 *
 * <p>A node makes one report at a time, and answers within {@code seconds} plus 2. The scan uses the application's own
 * Lettuce connection, whose user needs {@code SCAN}, {@code TYPE}, {@code MEMORY USAGE} and the length command of each
 * type. It does not reach a separate {@code weir.geo.url}.
 */
public final class MemoryReport {

    private static final int DEFAULT_TOP = 20;
    private static final int MAX_TOP = 1_000;
    private static final int DEFAULT_SECONDS = 5;
    private static final int MAX_SECONDS = 60;
    private static final int GRACE_SECONDS = 2;

    private final String prefix;
    private final RedisKeyspace keyspace;
    private final @Nullable RedisGateway gateway;
    private final LimitRegistry limits;
    private final CacheRegistry caches;
    private final Semaphore turn = new Semaphore(1);

    public MemoryReport(
            String prefix,
            RedisKeyspace keyspace,
            @Nullable RedisGateway gateway,
            LimitRegistry limits,
            CacheRegistry caches) {
        this.prefix = prefix;
        this.keyspace = keyspace;
        this.gateway = gateway;
        this.limits = limits;
        this.caches = caches;
    }

    /** The survey has a thread of its own, as a frozen Redis can hold up connecting past the budget. */
    Json take(@Nullable Integer top, @Nullable Integer seconds) {
        int n = within("top", top, DEFAULT_TOP, MAX_TOP);
        Duration budget = Duration.ofSeconds(within("seconds", seconds, DEFAULT_SECONDS, MAX_SECONDS));
        if (gateway == null) {
            throw EndpointException.notFound("weir.redis.enabled is false, so there is no Redis to measure");
        }
        List<PrimaryStatus> primaries = gateway.primaries();
        if (primaries.stream().noneMatch(PrimaryStatus::available)) {
            throw EndpointException.unavailable("Redis is unavailable");
        }
        if (!turn.tryAcquire()) {
            throw EndpointException.conflict("This node is making a memory report already. Try again when it ends");
        }
        Executor thread =
                task -> Threads.daemons("weir-memory-report-").newThread(task).start();
        try {
            return CompletableFuture.supplyAsync(() -> survey(n, budget), thread)
                    .whenComplete((report, failure) -> turn.release())
                    .copy() // A timeout must leave the turn to be released.
                    .orTimeout(budget.toSeconds() + GRACE_SECONDS, TimeUnit.SECONDS)
                    .join();
        } catch (CompletionException ex) {
            throw EndpointException.unavailable(
                    ex.getCause() instanceof TimeoutException
                            ? "Redis did not accept a connection in time"
                            : "The scan failed: "
                                    + NestedExceptionUtils.getMostSpecificCause(ex)
                                            .getMessage());
        }
    }

    private Json survey(int n, Duration budget) {
        MemoryUse use = new MemoryUse(prefix, this::limitName, this::cacheName);
        List<String> prefixes = caches.hasSharedCaches() ? List.of(prefix, SharedKeys.PREFIX) : List.of(prefix);
        Survey survey = keyspace.survey(
                prefixes.stream()
                        .map(start -> KeyEncoder.patternFor(start + ":"))
                        .toList(),
                n,
                budget,
                use::add);
        Json report = new Json()
                .put("complete", survey.complete())
                .put("keys", survey.keys())
                .put("bytes", survey.bytes());
        return use.addTo(report)
                .put("largest", survey.largest().stream().map(this::describe).toList());
    }

    private String limitName(String stored) {
        NamedLimit limit = limits.find(stored);
        return limit == null ? stored : limit.name();
    }

    private String cacheName(String stored) {
        NamedCache cache = caches.findStored(stored);
        return cache == null ? stored : cache.name();
    }

    private String shown(String redisKey) {
        InvalidationTarget target = caches.layout().target(redisKey);
        if (target == null) {
            return shownBudget(redisKey);
        }
        if (!target.isEntry()) {
            return caches.isSecretTagOrScope(redisKey)
                    ? redisKey.replaceFirst("(:c::(scope|tag|cache):).*", "$1*")
                    : redisKey;
        }
        NamedCache cache = caches.findStored(String.valueOf(target.cache()));
        // This node cannot tell whether the keys of a cache that it has not met are secrets.
        return cache == null
                ? redisKey.replaceFirst("(:c:[^:]+:).*", "$1*")
                : caches.inspect(cache).withoutSecrets(redisKey);
    }

    /** A budget that an earlier version stored under a secret is shown under its hash. */
    private String shownBudget(String redisKey) {
        Matcher parts = Pattern.compile(Pattern.quote(limits.keyPrefix()) + "(\\w+):[^{]*\\{([^}]+)}")
                .matcher(redisKey);
        NamedLimit limit = parts.matches() ? limits.find(parts.group(1)) : null;
        return limit == null ? redisKey : redisKey.substring(0, parts.start(2)) + limit.storedKey(parts.group(2)) + "}";
    }

    private Json describe(BigKey key) {
        return new Json()
                .put("key", shown(key.key()))
                .put("type", key.type())
                .put("length", key.length())
                .put("bytes", key.bytes());
    }

    private static int within(String name, @Nullable Integer given, int fallback, int most) {
        if (given != null && (given < 1 || given > most)) {
            throw new IllegalArgumentException(name + " must be from 1 to " + most + ", but is " + given);
        }
        return given == null ? fallback : given;
    }
}
