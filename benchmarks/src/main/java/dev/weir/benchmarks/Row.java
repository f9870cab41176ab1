package dev.weir.benchmarks;

import static dev.weir.benchmarks.Library.BUCKET4J;
import static dev.weir.benchmarks.Library.BUCKET4J_AND_SPRING;
import static dev.weir.benchmarks.Library.BUCKET4J_BATCHING;
import static dev.weir.benchmarks.Library.BUCKET4J_DELAYING;
import static dev.weir.benchmarks.Library.CAFFEINE;
import static dev.weir.benchmarks.Library.GEOSEARCH;
import static dev.weir.benchmarks.Library.GET;
import static dev.weir.benchmarks.Library.JETCACHE;
import static dev.weir.benchmarks.Library.REDISSON;
import static dev.weir.benchmarks.Library.SCRIPT;
import static dev.weir.benchmarks.Library.SPRING_CAFFEINE;
import static dev.weir.benchmarks.Library.SPRING_REDIS;
import static dev.weir.benchmarks.Library.TOMCAT;
import static dev.weir.benchmarks.Library.WEIR;
import static dev.weir.benchmarks.Library.WEIR_CACHE;
import static dev.weir.benchmarks.Library.WEIR_LIMIT;
import static dev.weir.benchmarks.Library.WEIR_ONE_KEY;

import dev.weir.benchmarks.Work.AsyncLimiting;
import dev.weir.benchmarks.Work.Caching;
import dev.weir.benchmarks.Work.Changing;
import dev.weir.benchmarks.Work.Hit;
import dev.weir.benchmarks.Work.Limiting;
import dev.weir.benchmarks.Work.Searching;
import dev.weir.benchmarks.Work.Serving;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * One timed comparison.
 *
 * @param peers Weir is compared with the fastest of these
 * @param forScale measured too, but not compared with
 */
record Row(String id, String title, int threads, Work work, List<Library> peers, List<Library> forScale) {

    static final String DELAYED = "limit-delay";
    static final String DATABASE = "zipf-postgres";
    static final String VIRTUAL = "limit-virtual";

    private static final List<Library> LIMITERS = List.of(BUCKET4J, BUCKET4J_BATCHING, REDISSON);

    /** Batching gains nothing unless callers meet on a key. */
    private static final List<Library> UNBATCHED = List.of(BUCKET4J, REDISSON);

    /** The fastest on one key, by far. */
    private static final List<Library> BATCHING = List.of(BUCKET4J_BATCHING);

    private static final List<Library> SPRING = List.of(SPRING_REDIS);

    static final List<Row> ALL = List.of(
            row("limit-1", "Limit, one thread", 1, Limiting.open(1), UNBATCHED, GET),
            row("limit-hot", "Limit, 64 threads, one key", 64, Limiting.open(1), LIMITERS),
            row(
                    "limit-prefetch",
                    "Limit, 64 threads, one key, with prefetch",
                    64,
                    Limiting.prefetching(),
                    BATCHING,
                    BUCKET4J_DELAYING),
            row(VIRTUAL, "Limit, 256 virtual threads, one key", 256, Limiting.open(1), BATCHING),
            row(
                    "limit-async",
                    "Limit, 256 asynchronous calls, one key",
                    1,
                    new AsyncLimiting(Limiting.open(1), 256),
                    BATCHING),
            row("limit-keys", "Limit, 64 threads, 10,000 keys", 64, Limiting.open(10_000), UNBATCHED),
            row("limit-flood", "Limit, 64 threads flooding past it", 64, Limiting.flooded(), LIMITERS),
            row(DELAYED, "Limit, 64 threads, 1 ms of added delay", 64, Limiting.open(10_000), List.of(SCRIPT)),
            row(
                    "local-hit",
                    "Local hit, immutable value",
                    1,
                    new Caching(Hit.LOCAL_IMMUTABLE, 1000),
                    List.of(SPRING_CAFFEINE),
                    JETCACHE,
                    CAFFEINE),
            row(
                    "local-cacheable",
                    "Local hit through @Cacheable",
                    1,
                    new Caching(Hit.LOCAL_CACHEABLE, 1000),
                    List.of(SPRING_CAFFEINE)),
            row(
                    "local-cacheable-key",
                    "Local hit through @Cacheable, with a key expression",
                    1,
                    new Caching(Hit.LOCAL_CACHEABLE_KEYED, 1000),
                    List.of(SPRING_CAFFEINE)),
            row(
                    "local-copy",
                    "Local hit, copied 400-byte value",
                    1,
                    new Caching(Hit.LOCAL_MUTABLE, 1000),
                    List.of(JETCACHE)),
            row("redis-hit-1", "Redis hit, one thread", 1, new Caching(Hit.REDIS, 1000), SPRING, JETCACHE),
            row("redis-hit-64", "Redis hit, 64 threads", 64, new Caching(Hit.REDIS, 1000), SPRING, JETCACHE, GET),
            row("miss-1", "Miss and fill, one thread", 1, Changing.MISSES, SPRING, JETCACHE),
            row("miss-64", "Miss and fill, 64 threads", 64, Changing.MISSES, SPRING, JETCACHE),
            row("invalidate", "Invalidation, 64 threads", 64, Changing.INVALIDATIONS, SPRING, JETCACHE),
            row("zipf-empty", "A million ids, Zipf, 5% writes, 64 threads", 64, Changing.ZIPF, SPRING, JETCACHE),
            row("zipf-filled", "The same, with every id in Redis", 64, Changing.ZIPF_FILLED, SPRING),
            row(DATABASE, "Zipf on PostgreSQL, Redis 0.5 ms away", 64, Changing.ZIPF_DATABASE, SPRING),
            row(
                    "http",
                    "A request to Tomcat, with a limit and a cached read",
                    1,
                    new Serving(1000),
                    List.of(BUCKET4J_AND_SPRING),
                    WEIR_LIMIT,
                    WEIR_CACHE,
                    TOMCAT),
            row("geo-search", "Geo search, 100,000 members, one key", 1, new Searching(100_000, 1), List.of(GEOSEARCH)),
            row(
                    "geo-million",
                    "Geo search, a million members, 128 shards",
                    1,
                    new Searching(1_000_000, 128),
                    List.of(WEIR_ONE_KEY)));

    private static Row row(String id, String title, int threads, Work work, List<Library> peers, Library... forScale) {
        return new Row(id, title, threads, work, peers, List.of(forScale));
    }

    static Row withId(String id) {
        return ALL.stream().filter(row -> row.id.equals(id)).findFirst().orElseThrow();
    }

    List<Library> libraries() {
        return Stream.of(List.of(WEIR), peers, forScale).flatMap(List::stream).toList();
    }

    /** Returns the time that is added to each of Redis's replies. */
    Duration delay() {
        return id.equals(DELAYED)
                ? Duration.ofMillis(1)
                : id.equals(DATABASE) ? Duration.ofNanos(500_000) : Duration.ZERO;
    }

    boolean isFlood() {
        return work instanceof Limiting limiting && limiting.isFlooded();
    }

    /** One call in this many is timed, so that reading the clock does not slow the fast rows. */
    int callsPerSample() {
        boolean local = work instanceof Caching caching && caching.hit() != Hit.REDIS;
        return local || isFlood() || work.equals(Limiting.prefetching()) ? 61 : 1;
    }

    /** An asynchronous call is timed only until it has begun, so its percentiles say nothing. */
    boolean isAsync() {
        return work instanceof AsyncLimiting;
    }
}
