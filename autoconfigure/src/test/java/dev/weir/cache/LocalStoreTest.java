package dev.weir.cache;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.io.InputStream;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;

/** With {@code store: local}, values stay in their node, and invalidations reach every node. */
@Tag("redis")
@ParameterizedClass
@MethodSource("dev.weir.testing.TestRedis#both")
class LocalStoreTest {
    private static final Database DATABASE = new Database();
    private static final ManualClock CLOCK = new ManualClock();
    private static Nodes nodes;

    @EnableCaching(proxyTargetClass = true)
    static class Clients {
        @Cached(store = " Local ", key = "1")
        public Object any(Supplier<Object> load) {
            return load.get();
        }

        @Cached(store = "local", ttl = "10m", refreshAfter = "1m", staleIfError = "1h")
        public String aging(long id) {
            return DATABASE.read(id);
        }

        @Cacheable("counters")
        public AtomicLong counter(int id) {
            return new AtomicLong();
        }
    }

    private final TestRedis redis;
    private final Products a = nodes.get(0, Products.class);
    private final Products b = nodes.get(1, Products.class);
    private final Clients clients = nodes.get(0, Clients.class);

    LocalStoreTest(TestRedis redis) {
        this.redis = redis;
    }

    @BeforeParameterizedClassInvocation
    static void start(TestRedis redis) {
        nodes = new Nodes(
                App.on(redis)
                        .with(Products.class, Clients.class)
                        .bean("database", Database.class, DATABASE)
                        .bean("weirClock", Clock.class, CLOCK)
                        .properties(
                                "weir.spring-cache.enabled=true",
                                "weir.defaults.cache.load-wait=10m",
                                "weir.caches.products.store=LOCAL",
                                "weir.caches.tagged.store=local",
                                "weir.caches.counters.store=local",
                                "weir.caches.counters.copy=false"),
                2);
    }

    @AfterParameterizedClassInvocation(injectArguments = false)
    static void stop() {
        nodes.close();
    }

    @BeforeEach
    void reset() {
        nodes.clear(redis);
        DATABASE.reset();
    }

    @Test
    void eachNodeLoadsOnceAndRedisHoldsNoValue() {
        Gate load = DATABASE.holdNextLoad();
        Callers<String> callers = Callers.start(32, i -> (i % 2 == 0 ? a : b).find(1));
        load.awaitArrival();
        callers.blocked();
        load.open();
        assertThat(callers.results()).containsOnly("old");
        assertThat(a.findAll(List.of(1L, 2L))).isEqualTo(a.findAll(List.of(1L, 2L)));
        nodes.get(0, Caches.class).get("products", String.class).put(3L, "secret");

        assertThat(a.find(3)).isEqualTo("secret");
        assertThat(DATABASE.loads()).isEqualTo(3);
        assertThat(redis.keys(nodes.node(0).prefix() + ":c:*products*"))
                .as("only the put's marks")
                .allSatisfy(key -> assertThat(EntryString.at(redis, key).body()).isEmpty());
    }

    @Test
    void invalidationsPutsTagsAndClearsReachOtherNodes() {
        List.of(b.find(1), b.find(2), b.find(3), b.findInShop(4, 7))
                .forEach(row -> assertThat(row).isEqualTo("old"));
        a.save(1, "new");
        until(() -> b.find(1).equals("new"));
        DATABASE.write(2, "new");
        nodes.get(0, Caches.class).get("products", String.class).put(2L, "new");
        until(() -> b.find(2).equals("new"));
        a.saveInShop(4, 7, "new");
        until(() -> b.findInShop(4, 7).equals("new"));
        a.saveAndClear(3, "new");
        until(() -> b.find(3).equals("new"));
    }

    @Test
    void anotherNodesInvalidationBeatsASlowLoad() {
        Gate load = DATABASE.holdNextLoad();
        Callers<String> slow = Callers.start(() -> a.find(1));
        load.awaitArrival();
        b.save(1, "new");
        nodes.awaitMessages(redis);
        load.open();

        assertThat(slow.result()).isEqualTo("old");
        assertThat(a.find(1)).isEqualTo("new");
    }

    @Test
    void whatCanBeCopiedIsAndWhatCannotIsShared() {
        ((List<?>) clients.any(() -> new ArrayList<>(List.of("a")))).clear();
        assertThat(clients.any(() -> "unused")).isEqualTo(List.of("a"));

        InputStream connection = InputStream.nullInputStream();
        nodes.get(1, Clients.class).any(() -> connection);
        assertThat(nodes.get(1, Clients.class).any(() -> "unused")).isSameAs(connection);
        assertThat(clients.counter(1)).isSameAs(clients.counter(1));
    }

    @Test
    void oneCallerRefreshesAndAnExpiredEntryCoversAFailure() {
        clients.aging(1);
        DATABASE.write(1, "new");
        CLOCK.advance(Duration.ofMinutes(2));
        Gate load = DATABASE.holdNextLoad();
        Callers<String> refreshing = Callers.start(() -> clients.aging(1));
        load.awaitArrival();
        assertThat(clients.aging(1)).isEqualTo("old");
        load.open();
        assertThat(List.of(refreshing.result(), clients.aging(1))).containsOnly("new");
        assertThat(DATABASE.loads()).isEqualTo(2);

        DATABASE.failWith(new IllegalStateException());
        CLOCK.advance(Duration.ofMinutes(20));
        assertThat(clients.aging(1)).isEqualTo("new");
        CLOCK.advance(Duration.ofHours(1));
        assertThatIllegalStateException().isThrownBy(() -> clients.aging(1));
    }
}
