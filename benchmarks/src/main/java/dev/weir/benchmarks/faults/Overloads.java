package dev.weir.benchmarks.faults;

import dev.weir.cache.Cache;
import dev.weir.cache.Cached;
import dev.weir.cache.Caches;
import dev.weir.cache.Invalidates;
import dev.weir.limit.Algorithm;
import dev.weir.limit.Decision;
import dev.weir.limit.Limit;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import dev.weir.testing.App;
import dev.weir.testing.Load;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Overloads a healthy Redis with legal calls. It checks that no node takes that for an outage, and that a budget which
 * was spent before admits nothing meanwhile.
 */
final class Overloads {
    private static final int SECONDS_OF_CROWD = 3;

    private final List<App> nodes;
    private final LimitLedger limits;
    private final LongAdder triesOfSpentKey = new LongAdder();
    private final LongAccumulator longestTryMillis = new LongAccumulator(Math::max, 0);
    private final LongAccumulator mostLoadsAtOnce = new LongAccumulator(Math::max, 0);

    /** Large values, which every read fetches from Redis. */
    static class Documents {
        static final AtomicInteger LOADS = new AtomicInteger();

        @Cached(name = "documents", each = "#ids", ttl = "30s", localTtl = "0")
        Map<String, String> findAll(List<String> ids, int bytes) {
            LOADS.addAndGet(ids.size());
            String text = dev.weir.testing.Load.noise(bytes);
            return ids.stream().collect(Collectors.toMap(id -> id, id -> text));
        }

        @Invalidates(name = "documents", each = "#ids")
        void remove(List<String> ids) {}
    }

    Overloads(List<App> nodes, LimitLedger limits) {
        this.nodes = nodes;
        this.limits = limits;
    }

    Map<String, Runnable> kinds() {
        Map<String, Runnable> kinds = new LinkedHashMap<>();
        kinds.put("costly logs", () -> watching(this::costlyLogs));
        kinds.put("long list of large values", () -> watching(node -> largeValues(node, 256, 500_000, 1)));
        kinds.put("many readers of large values", () -> watching(node -> largeValues(node, 64, 900_000, 64)));
        kinds.put("flood of keys", () -> watching(this::floodOfKeys));
        kinds.put("contended key", () -> watching(node -> contendedKey()));
        return kinds;
    }

    private static RateLimiter limiter(App node, String name, Limit limit) {
        return node.get(RateLimiters.class).of(name, limit);
    }

    private void watching(Consumer<App> overload) {
        App node = nodes.get(ThreadLocalRandom.current().nextInt(nodes.size()));
        RateLimiter login = limiter(node, "login", Limit.of("5/1h"));
        UUID user = UUID.randomUUID();
        require(login.tryAcquire(user, 5).allowed(), "a fresh budget was refused");
        long degradedBefore = limits.degraded.sum();
        try (Load tries = new Load(1, step -> {
            long start = System.nanoTime();
            require(!login.tryAcquire(user).allowed(), "a spent key was admitted");
            longestTryMillis.accumulate((long) Rig.millisSince(start));
            Rig.sleep(10);
        })) {
            overload.accept(node);
            triesOfSpentKey.add(tries.steps());
        }
        require(limits.degraded.sum() == degradedBefore, "decisions of other limits were degraded");
    }

    private void costlyLogs(App node) {
        RateLimiter log = limiter(node, "costly", Limit.of("10000/1m").withAlgorithm(Algorithm.SLIDING_LOG));
        requireAllowedByRedis(IntStream.range(0, 128).mapToObj(user -> log.tryAcquireAsync(user, 10_000)));
        IntStream.range(0, 128).mapToObj(log::resetAsync).toList().forEach(CompletableFuture::join);
    }

    private void floodOfKeys(App node) {
        RateLimiter any = limiter(node, "flood", Limit.of("100/1s"));
        for (int round = 0; round < 10; round++) {
            requireAllowedByRedis(IntStream.range(0, 10_000).mapToObj(any::tryAcquireAsync));
        }
    }

    private static void requireAllowedByRedis(Stream<CompletableFuture<Decision>> calls) {
        require(
                calls.toList().stream()
                        .map(CompletableFuture::join)
                        .allMatch(made -> made.allowed() && !made.degraded()),
                "a call with room was refused or degraded");
    }

    private static void largeValues(App node, int count, int bytes, int readers) {
        Documents documents = node.get(Documents.class);
        List<String> ids =
                Stream.generate(() -> UUID.randomUUID().toString()).limit(count).toList();
        documents.findAll(ids, bytes);
        int loads = Documents.LOADS.get();
        try (Load reading = new Load(
                readers,
                step -> documents.findAll(readers == 1 ? ids : List.of(ids.get((int) (step % count))), bytes))) {
            Rig.sleep(1000 * SECONDS_OF_CROWD);
            reading.awaitSteps(1);
        }
        require(Documents.LOADS.get() == loads, Documents.LOADS.get() - loads + " stored values were loaded again");
        documents.remove(ids);
    }

    /** 200 callers on all nodes read one key, whose load takes 200 ms and is invalidated every 100 ms. */
    private void contendedKey() {
        List<Cache<String>> caches = nodes.stream()
                .map(node -> node.get(Caches.class).get("contended", String.class))
                .toList();
        AtomicInteger running = new AtomicInteger();
        Supplier<String> load = () -> {
            mostLoadsAtOnce.accumulate(running.incrementAndGet());
            Rig.sleep(200);
            running.decrementAndGet();
            return "value";
        };
        try (Load callers = new Load(200, step -> {
            caches.get((int) (step % caches.size())).get("key", load);
            Rig.sleep(1);
        })) {
            for (int i = 0; i < 10 * SECONDS_OF_CROWD && !callers.hasFailed(); i++) {
                caches.get(0).invalidate("key");
                Rig.sleep(100);
            }
        }
        require(mostLoadsAtOnce.get() <= 2L * nodes.size(), mostLoadsAtOnce + " loads of one key ran at once");
    }

    private static void require(boolean promise, String broken) {
        if (!promise) {
            throw new AssertionError("Under overload, " + broken);
        }
    }

    String summary() {
        return String.format(
                Locale.ROOT,
                "nothing was degraded or loaded needlessly; a spent key refused all %,d tries, within %d ms; at most %d loads of a contended key ran at once",
                triesOfSpentKey.sum(),
                longestTryMillis.get(),
                mostLoadsAtOnce.get());
    }
}
