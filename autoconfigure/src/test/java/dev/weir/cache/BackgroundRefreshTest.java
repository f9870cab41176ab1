package dev.weir.cache;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.model.CacheStats.Uncached;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.core.task.TaskDecorator;
import org.springframework.test.util.ReflectionTestUtils;
import reactor.core.publisher.Mono;

/** With {@code refresh: background}, no caller waits for the reload of an entry that is due. */
@Tag("redis")
@ExtendWith(OutputCaptureExtension.class)
@ParameterizedClass
@MethodSource("dev.weir.testing.TestRedis#both")
class BackgroundRefreshTest {
    private static final Database DATABASE = new Database();
    private static final ManualClock CLOCK = new ManualClock();
    private static final ThreadLocal<String> TENANT = new ThreadLocal<>();
    private static Nodes nodes;

    public static class Tenant {
        public String id() {
            return TENANT.get();
        }
    }

    @EnableCaching(proxyTargetClass = true)
    static class Rates {
        @Cached(ttl = "10m", refreshAfter = "1m", refresh = "background")
        public String annotated(long id) {
            return DATABASE.read(id);
        }

        @Cached("scoped")
        public String ofTenant() {
            return TENANT.get() + " " + DATABASE.read(1);
        }

        @Cached("rates")
        public Mono<String> mono(long id) {
            return Mono.fromCallable(() -> DATABASE.read(id));
        }

        @Cached(name = "rates", each = "#ids")
        public Map<Long, String> batch(List<Long> ids) {
            return Map.of(ids.get(0), DATABASE.read(ids.get(0)));
        }

        @Cached("pages")
        public String page(List<Integer> query) {
            DATABASE.read(1);
            return "page " + query;
        }

        @Cached(name = "batchPages", each = "#ids")
        public Map<Long, String> batchPage(List<Long> ids, List<Integer> query) {
            return Map.of(ids.get(0), page(query));
        }

        @Cacheable("springPages")
        public String springPage(List<Integer> query) {
            return page(query);
        }

        @Cacheable(cacheNames = "byThread", key = "T(java.lang.Thread).currentThread().name")
        public String byThread() {
            return DATABASE.read(1);
        }

        @Cacheable("springs")
        public String spring(long id) {
            return DATABASE.read(id);
        }

        @Cacheable(cacheNames = "springs", sync = true)
        public String springSynced(long id) {
            return DATABASE.read(id);
        }

        @Cacheable("springs")
        public CompletableFuture<String> springLater(long id) {
            return CompletableFuture.completedFuture(DATABASE.read(id));
        }
    }

    private final TestRedis redis;

    BackgroundRefreshTest(TestRedis redis) {
        this.redis = redis;
    }

    private static App.Builder application(TestRedis redis) {
        return App.on(redis)
                .with(Rates.class)
                .bean("tenant", Tenant.class, new Tenant())
                .bean("weirClock", Clock.class, CLOCK)
                .properties(
                        "weir.spring-cache.enabled=true",
                        "weir.defaults.cache.ttl=10m",
                        "weir.defaults.cache.refresh-after=1m",
                        "weir.defaults.cache.refresh=Background",
                        "weir.caches.scoped.scope=@tenant.id()");
    }

    private static Runnable withTenant(Runnable task) {
        String tenant = TENANT.get();
        return () -> {
            TENANT.set(tenant);
            try {
                task.run();
            } finally {
                TENANT.remove();
            }
        };
    }

    @BeforeParameterizedClassInvocation
    static void start(TestRedis redis) {
        nodes = new Nodes(
                application(redis).bean("decorator", TaskDecorator.class, BackgroundRefreshTest::withTenant), 2);
    }

    @AfterParameterizedClassInvocation(injectArguments = false)
    static void stop() {
        nodes.close();
    }

    @BeforeEach
    void reset() {
        TENANT.remove();
        awaitRefreshes(nodes.node(0));
        awaitRefreshes(nodes.node(1));
        nodes.clear(redis);
        DATABASE.reset();
    }

    /** A refresh that began after a clear would load, and the next test would count that. */
    private static void awaitRefreshes(App node) {
        Object refresher = ReflectionTestUtils.getField(node.get(CacheRegistry.class), "refresher");
        until(((Set<?>) ReflectionTestUtils.getField(refresher, "submitted"))::isEmpty);
    }

    static Stream<Named<Function<App, String>>> readers() {
        return Stream.of(
                Named.of("plain", app -> app.get(Rates.class).annotated(1)),
                Named.of("Mono", app -> app.get(Rates.class).mono(1).block()),
                Named.of("each", app -> app.get(Rates.class).batch(List.of(1L)).get(1L)),
                Named.of(
                        "injected",
                        app -> app.get(Caches.class).get("rates", String.class).get(1L, () -> DATABASE.read(1))),
                Named.of("@Cacheable", app -> app.get(Rates.class).spring(1)),
                Named.of("@Cacheable sync", app -> app.get(Rates.class).springSynced(1)),
                Named.of(
                        "@Cacheable future",
                        app -> app.get(Rates.class).springLater(1).join()));
    }

    @ParameterizedTest
    @MethodSource("readers")
    void oneNodeReloadsWhileEveryCallerGetsTheCurrentValue(Function<App, String> reader) {
        assertThat(reader.apply(nodes.node(0))).isEqualTo("old");
        DATABASE.write(1, "new");
        CLOCK.advance(Duration.ofMinutes(2));
        Gate load = DATABASE.holdNextLoad();

        assertThat(reader.apply(nodes.node(0))).isEqualTo("old");
        load.awaitArrival();
        assertThat(Callers.start(16, i -> reader.apply(nodes.node(i % 2))).results())
                .containsOnly("old");
        load.open();
        until(() -> reader.apply(nodes.node(0)).equals("new")
                && reader.apply(nodes.node(1)).equals("new"));
        assertThat(DATABASE.loads()).isEqualTo(2);
    }

    /** It has its own node, as a busy one stops waiting for its fills, which the other tests rely on. */
    @Test
    void pastThePoolsBoundARefreshIsLeftToALaterCall() {
        try (Nodes busy = new Nodes(application(redis), 1)) {
            int threads = 16;
            int accepted = threads + 1_000;
            Cache<String> rates = busy.get(0, Caches.class).get("rates", String.class);
            IntStream.rangeClosed(0, accepted).forEach(id -> rates.get(id, () -> "old"));
            CLOCK.advance(Duration.ofMinutes(2));
            AtomicInteger started = new AtomicInteger();
            Gate loads = new Gate();
            Supplier<String> held = () -> {
                started.incrementAndGet();
                loads.pass();
                return "new";
            };

            IntStream.range(0, threads).forEach(id -> rates.get(id, held));
            until(() -> started.get() == threads);
            assertThat(IntStream.rangeClosed(threads, accepted).mapToObj(id -> rates.get(id, held)))
                    .containsOnly("old");
            assertThat(started).hasValue(threads);
            loads.open();
            awaitRefreshes(busy.node(0));

            assertThat(started).hasValue(accepted);
            assertThat(rates.get(accepted, held)).isEqualTo("old");
            until(() -> rates.get(accepted, held).equals("new"));
        }
    }

    @Test
    void anInvalidationBeatsASlowRefresh() {
        Rates rates = nodes.get(0, Rates.class);
        rates.annotated(1);
        CLOCK.advance(Duration.ofMinutes(2));
        Gate load = DATABASE.holdNextLoad();
        rates.annotated(1);
        load.awaitArrival();
        DATABASE.write(1, "new");
        nodes.get(1, Caches.class).get("rates-annotated", String.class).invalidate(1);
        load.open();
        until(() ->
                nodes.stats(0, "rates-annotated").uncached(Uncached.SUPERSEDED).sum() == 1);

        assertThat(rates.annotated(1)).isEqualTo("new");
    }

    @Test
    void aFailedRefreshKeepsTheEntryAndIsTriedAgain() {
        Rates rates = nodes.get(0, Rates.class);
        rates.spring(1);
        CLOCK.advance(Duration.ofMinutes(2));
        DATABASE.failWith(new IllegalStateException());
        until(() -> {
            assertThat(rates.spring(1)).isEqualTo("old");
            return DATABASE.loads() >= 3;
        });
        DATABASE.write(1, "new");
        DATABASE.failWith(null);

        until(() -> rates.spring(1).equals("new"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"pages", "batchPages", "springPages"})
    void anArgumentThatIsChangedDuringARefreshStoresNothing(String cache) {
        Rates rates = nodes.get(0, Rates.class);
        Function<List<Integer>, String> page = switch (cache) {
            case "pages" -> rates::page;
            case "batchPages" -> query -> rates.batchPage(List.of(1L), query).get(1L);
            default -> rates::springPage;
        };
        List<Integer> query = new CopyOnWriteArrayList<>(List.of(1));
        assertThat(page.apply(query)).isEqualTo("page [1]");
        CLOCK.advance(Duration.ofMinutes(2));
        Gate load = DATABASE.holdNextLoad();
        assertThat(page.apply(query)).isEqualTo("page [1]");
        load.awaitArrival();
        query.set(0, 2);
        load.open();
        until(() -> nodes.stats(0, cache).uncached(Uncached.UNLESS).sum() == 1);

        assertThat(page.apply(List.of(1))).isEqualTo("page [1]");
    }

    @Test
    void whereTheKeyWouldDifferTheCallerRefreshes(CapturedOutput log) {
        Rates rates = nodes.get(0, Rates.class);
        rates.byThread();
        DATABASE.write(1, "new");
        CLOCK.advance(Duration.ofMinutes(2));
        assertThat(rates.byThread()).isEqualTo("old");
        until(() -> log.getAll().contains("Its key differs on another thread"));

        assertThat(rates.byThread()).isEqualTo("new");
        assertThat(DATABASE.loads()).isEqualTo(2);
    }

    @Test
    void aRefreshHasItsCallersScope() {
        Rates rates = nodes.get(0, Rates.class);
        TENANT.set("ann");
        rates.ofTenant();
        DATABASE.write(1, "new");
        CLOCK.advance(Duration.ofMinutes(2));

        assertThat(rates.ofTenant()).isEqualTo("ann old");
        until(() -> DATABASE.loads() == 2);
        until(() -> {
            TENANT.set("ann");
            return rates.ofTenant().equals("ann new");
        });
    }

    @Test
    void whereTheScopeWouldBeLostTheCallerRefreshes(CapturedOutput log) {
        try (App app = application(redis).start()) {
            Rates rates = app.get(Rates.class);
            TENANT.set("ann");
            rates.ofTenant();
            DATABASE.write(1, "new");
            CLOCK.advance(Duration.ofMinutes(2));
            assertThat(rates.ofTenant()).isEqualTo("ann old");
            until(() -> log.getAll().contains("Declare a TaskDecorator"));

            assertThat(rates.ofTenant()).isEqualTo("ann new");
        }
    }

    @Test
    void aCacheCanOptOutOfTheDefaultScope() {
        try (App app = application(redis)
                .properties("weir.defaults.cache.scope=@tenant.id()", "weir.caches.springs.scope= None")
                .start()) {
            for (String tenant : List.of("ann", "bo")) {
                TENANT.set(tenant);
                app.get(Rates.class).spring(1);
                app.get(Rates.class).annotated(1);
            }

            assertThat(DATABASE.loads()).isEqualTo(3);
        }
    }
}
