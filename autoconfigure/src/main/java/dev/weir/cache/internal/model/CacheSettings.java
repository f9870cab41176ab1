package dev.weir.cache.internal.model;

import dev.weir.internal.config.Durations;
import dev.weir.internal.config.Settings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * One cache's properties. Null means unset.
 *
 * @param ttl How long an entry lives in Redis, or never. Defaults to 60s.
 * @param maxIdle How long an entry lives after its last read on any node. Off by default.
 * @param sourceLag How far the data that the method reads may be behind a write, as on a replica. Defaults to 0.
 * @param localTtl How long a node keeps its own copy. 0 turns the local level off. Defaults to the lesser of ttl and
 *     60s.
 * @param nullTtl How long a null or empty result is kept. 0 keeps none. Defaults to the lesser of ttl and 30s.
 * @param refreshAfter Age past which one caller reloads while the others get the current value. Off by default.
 * @param staleIfError How long an expired entry is kept, to serve when the method throws. Off by default.
 * @param localSize Most entries that a node keeps. Defaults to 10000.
 * @param localMemory Most heap that its entries take on a node. Defaults to 32MB, and to a quarter of the heap for all
 *     caches together.
 * @param maxValueSize Size of JSON past which a value is returned uncached. Defaults to 1MB, and is 8MB at most.
 * @param jitter Share of the TTL by which an entry may expire early. Defaults to 0.1.
 * @param loadWait How long a caller waits for another's load before it loads for itself. Defaults to 10s.
 * @param scope Expression that partitions keys, tags and clears, such as by tenant. The word none opts out of the
 *     default scope.
 * @param enabled Whether this cache is read and filled. Its invalidations are sent either way. Defaults to true.
 * @param store Where values are kept. With local they never leave the JVM, and invalidations still reach every node.
 *     Defaults to redis, but a value with text in a field that is hidden from JSON stays in its JVM unless this says
 *     redis.
 * @param refresh Who reloads an entry past refresh-after. Defaults to caller.
 * @param ttlFrom Expression over #result that gives an entry's life: a Duration, an Instant or seconds. Any ttl caps
 *     it.
 * @param copy Whether each hit gets its own copy of a value that could be changed. Defaults to true.
 * @param tables The tables whose writes invalidate an entry: auto for those that its load read, their names, or both.
 *     The word none opts out of the default. Off by default.
 * @param verify Share of hits, such as 1%, for which the method is run again in the background to find stale entries.
 *     Off by default.
 */
public record CacheSettings(
        @Durations.MayBeNever @Nullable Duration ttl,
        @Nullable Duration maxIdle,
        @Nullable Duration sourceLag,
        @Nullable Duration localTtl,
        @Nullable Duration nullTtl,
        @Nullable Duration refreshAfter,
        @Nullable Duration staleIfError,
        @Nullable Long localSize,
        @Nullable String localMemory,
        @Nullable String maxValueSize,
        @Nullable Double jitter,
        @Nullable Duration loadWait,
        @Nullable String scope,
        @Nullable Boolean enabled,
        @Nullable Store store,
        @Nullable Refresh refresh,
        @Nullable String ttlFrom,
        @Nullable Boolean copy,
        @Nullable List<String> tables,
        @Nullable String verify) {

    public enum Store {
        REDIS,
        LOCAL
    }

    public enum Refresh {
        CALLER,
        BACKGROUND
    }

    public static final CacheSettings UNSET = Settings.of(CacheSettings.class, Map.of());

    /** Returns {@link Tables#NONE} also for a mistake. */
    public Tables parsedTables() {
        try {
            return tables == null ? Tables.NONE : Tables.parse(tables);
        } catch (IllegalArgumentException reportedByCheck) {
            return Tables.NONE;
        }
    }

    /** Returns {@code verify} as a share from 0 to 1, or NaN for a mistake. YAML makes {@code false} of {@code off}. */
    public double verifiedShare() {
        String text = verify == null ? "0" : StringUtils.trimAllWhitespace(verify);
        if (text.matches("(?i)0|off|false")) {
            return 0;
        }
        return text.matches("(100(\\.0+)?|\\d{1,2}(\\.\\d+)?|\\.\\d+)%")
                ? Double.parseDouble(text.replace("%", "")) / 100
                : Double.NaN;
    }

    /** Reports the mistakes that an annotation and a property can both have. Takes the setting's name and the fix. */
    public void check(BiConsumer<String, String> mistakes) {
        try {
            if (tables != null) {
                Tables.parse(tables);
            }
        } catch (IllegalArgumentException mistake) {
            mistakes.accept("tables", String.valueOf(mistake.getMessage()));
        }
        if (Double.isNaN(verifiedShare())) {
            mistakes.accept("verify", "must be a share of the hits from 0% to 100%, such as 1%");
        }
        // Redis counts milliseconds.
        Settings.asMap(this).forEach((name, value) -> {
            boolean isTtl = name.equals("ttl");
            if (value instanceof Duration duration && duration.toMillis() == 0 && (isTtl || !duration.isZero())) {
                mistakes.accept(
                        name, "must be 1ms or more" + (isTtl ? ". To turn a cache off, set enabled: false" : ", or 0"));
            }
        });
    }
}
