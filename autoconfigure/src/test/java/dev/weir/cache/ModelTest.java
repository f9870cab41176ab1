package dev.weir.cache;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;

/**
 * Seeded interleavings of reads, held loads, writes, puts, tags and clears on three nodes. A row is a number that each
 * write raises, so "older" is "less".
 */
@Tag("redis")
@Tag("slow")
class ModelTest {

    private static final int NODES = 3;
    private static final int KEYS = 4;
    private static final int STEPS = 150;

    static class Rows {
        @Cached(name = "local", key = "#id", ttl = "1h", localTtl = "1h", tags = "'parity:' + #id % 2")
        public int local(int id, IntSupplier load) {
            return load.getAsInt();
        }

        @Cached(name = "remote", key = "#id", ttl = "1h", localTtl = "0", tags = "'parity:' + #id % 2")
        public int remote(int id, IntSupplier load) {
            return load.getAsInt();
        }
    }

    /** The same two caches through plain {@code @Cacheable}, which has no tags. */
    @EnableCaching(proxyTargetClass = true)
    static class SpringRows {
        @Cacheable(cacheNames = "local", key = "#id")
        public int local(int id, IntSupplier load) {
            return load.getAsInt();
        }

        @Cacheable(cacheNames = "remote", key = "#id")
        public int remote(int id, IntSupplier load) {
            return load.getAsInt();
        }
    }

    enum Api {
        WEIR,
        SPRING,
        LOCAL_STORE
    }

    static Stream<Arguments> setups() {
        return TestRedis.both().flatMap(redis -> Stream.of(Api.values()).map(api -> Arguments.of(redis, api)));
    }

    @ParameterizedTest
    @MethodSource("setups")
    void noNodeReadsPastAnInvalidationItHasCompletedAndAllConverge(TestRedis redis, Api api) {
        App.Builder base = App.on(redis).properties("weir.defaults.cache.load-wait=10ms");
        App.Builder application = switch (api) {
            case WEIR -> base.with(Rows.class);
            case LOCAL_STORE -> base.with(Rows.class).properties("weir.caches.local.store=local");
            case SPRING ->
                base.with(SpringRows.class)
                        .properties(
                                "weir.spring-cache.enabled=true",
                                "weir.defaults.cache.ttl=1h",
                                "weir.caches.local.local-ttl=1h",
                                "weir.caches.remote.local-ttl=0");
        };
        try (Nodes nodes = new Nodes(application, NODES)) {
            for (int seed = 0; seed < 5; seed++) {
                nodes.clear(redis);
                new Run(nodes, seed, api == Api.SPRING).play();
            }
        }
    }

    private static final class Run {

        private record HeldRead(CompletableFuture<Void> release, Callers<Boolean> checked) {}

        private final Nodes nodes;
        private final int seed;
        private final boolean spring;
        private final Random random;
        private final AtomicIntegerArray rows = new AtomicIntegerArray(KEYS);
        /** The least that each node may read of each key. */
        private final int[][] floors = new int[NODES][KEYS];

        private final List<HeldRead> held = new ArrayList<>();

        Run(Nodes nodes, int seed, boolean spring) {
            this.spring = spring;
            this.nodes = nodes;
            this.seed = seed;
            this.random = new Random(seed);
        }

        void play() {
            for (int step = 0; step < STEPS; step++) {
                step(random.nextInt(NODES), random.nextInt(KEYS));
            }
            while (!held.isEmpty()) {
                finishOne();
            }
            for (int i = 0; i < NODES * KEYS; i++) {
                int node = i / KEYS;
                int key = i % KEYS;
                until(() -> call(node, true, key, () -> rows.get(key)) == rows.get(key));
            }
        }

        private int call(int node, boolean local, int key, IntSupplier load) {
            if (spring) {
                SpringRows service = nodes.get(node, SpringRows.class);
                return local ? service.local(key, load) : service.remote(key, load);
            }
            Rows service = nodes.get(node, Rows.class);
            return local ? service.local(key, load) : service.remote(key, load);
        }

        private void onBoth(
                int node, Consumer<Cache<Integer>> weirs, Consumer<org.springframework.cache.Cache> springs) {
            for (String name : List.of("local", "remote")) {
                if (spring) {
                    springs.accept(nodes.get(node, CacheManager.class).getCache(name));
                } else {
                    weirs.accept(nodes.get(node, Caches.class).get(name, Integer.class));
                }
            }
        }

        private void step(int node, int key) {
            Caches caches = nodes.get(node, Caches.class);
            switch (random.nextInt(12)) {
                case 0, 1 ->
                    write(
                            node,
                            k -> k == key,
                            () -> onBoth(node, cache -> cache.invalidate(key), cache -> cache.evict(key)));
                case 2 ->
                    write(
                            node,
                            k -> k == key,
                            () -> onBoth(
                                    node,
                                    cache -> cache.put(key, rows.get(key)),
                                    cache -> cache.put(key, rows.get(key))));
                case 3 ->
                    write(
                            node,
                            k -> k % 2 == key % 2,
                            spring ? caches::invalidateAll : () -> caches.invalidateTag("parity:" + key % 2));
                case 4 ->
                    write(
                            node,
                            k -> true,
                            () -> onBoth(node, Cache::invalidateAll, org.springframework.cache.Cache::clear));
                case 5, 6 -> held.add(read(node, key, new CompletableFuture<>()));
                case 7, 8 -> finishOne();
                default ->
                    assertThat(read(node, key, CompletableFuture.completedFuture(null))
                                    .checked()
                                    .result())
                            .isTrue();
            }
        }

        private void write(int node, IntPredicate touched, Runnable invalidation) {
            IntStream.range(0, KEYS).filter(touched).forEach(rows::incrementAndGet);
            invalidation.run();
            IntStream.range(0, KEYS).filter(touched).forEach(key -> floors[node][key] = rows.get(key));
        }

        /** Returns once the read has its answer, or its load has read the row and waits for release. */
        private HeldRead read(int node, int key, CompletableFuture<Void> release) {
            boolean local = random.nextBoolean();
            // A read of Redis must respect every node's invalidations, and each write here has completed its own.
            int floor = local ? floors[node][key] : rows.get(key);
            CompletableFuture<Void> underWay = new CompletableFuture<>();
            IntSupplier load = () -> {
                int row = rows.get(key);
                underWay.complete(null);
                release.join();
                return row;
            };
            Callers<Boolean> checked = Callers.start(() -> {
                try {
                    assertThat(call(node, local, key, load))
                            .as("seed %d, node %d, key %d, local %b", seed, node, key, local)
                            .isGreaterThanOrEqualTo(floor);
                    return true;
                } finally {
                    underWay.complete(null);
                }
            });
            underWay.join();
            return new HeldRead(release, checked);
        }

        private void finishOne() {
            if (!held.isEmpty()) {
                HeldRead read = held.remove(random.nextInt(held.size()));
                read.release().complete(null);
                assertThat(read.checked().result()).isTrue();
            }
        }
    }
}
