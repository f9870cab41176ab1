package dev.weir.cache;

import static dev.weir.cache.Tenants.as;
import static dev.weir.cache.Tenants.runAs;
import static dev.weir.testing.TestRedis.until;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.core.StringRedisTemplate;
import reactor.core.publisher.Mono;

/**
 * Two services have one manager of their own, which keeps tenants apart. Each method loads the row that its caller
 * brings.
 */
@Tag("redis")
@ExtendWith(OutputCaptureExtension.class)
class OwnManagerTest {

    private static final ManualClock CLOCK = new ManualClock();

    record Key(String owner) {}

    record Reply<T>(T data) {}

    static class Service {

        @Cacheable(cacheNames = "roles", key = "#id")
        public String role(Object id, String row) {
            return row;
        }

        @Cacheable(cacheNames = "roles", key = "#id")
        public CompletableFuture<String> roleLater(long id, String row) {
            return completedFuture(row);
        }

        @CacheEvict(cacheNames = "roles", key = "#id")
        public void evictRole(Object id) {}

        @CacheEvict(cacheNames = "roles", allEntries = true)
        public void clearRoles() {}

        @Cacheable(cacheNames = "dept#3600", key = "#id")
        public String department(long id, String row) {
            return row;
        }

        @Cacheable(cacheNames = "short#3600", key = "#id")
        public String brief(long id, String row) {
            return row;
        }

        @Cacheable(cacheNames = "keys", key = "#hash")
        public Reply<Key> serverKey(String hash, String owner) {
            return new Reply<>(new Key(owner));
        }

        @Cacheable(cacheNames = "keys", key = "#hash")
        public Key clientKey(String hash, String owner) {
            return new Key(owner);
        }

        @Cacheable(cacheNames = "mixed", key = "#id")
        public String bySpring(long id, String row) {
            return row;
        }

        @Cached(name = "mixed", key = "#id", tags = "'all'")
        public String byWeir(long id, String row) {
            return row;
        }

        @Cached(name = "moved", key = "#id")
        public Mono<String> moved(long id, String row) {
            return Mono.just(row);
        }

        @CacheEvict("moved")
        public void evictMoved(long id) {}

        @Invalidates(name = "mixed", key = "#id")
        public Mono<Void> invalidateLater(long id) {
            return Mono.empty();
        }

        @Invalidates(name = "mixed", key = "#id")
        public void invalidate(long id) {}

        @Cacheable(cacheNames = "sessions", key = "#user")
        public String session(String user, String row) {
            return row;
        }

        @Cacheable(cacheNames = "refreshed", key = "#id")
        public String tenantAtLoad(long id) {
            return String.valueOf(Tenants.current());
        }
    }

    record Logout(StringRedisTemplate redis) {
        void of(String user) {
            redis.delete(redis.keys("*sessions:" + user));
        }
    }

    private static Nodes services;

    private final Service a = services.get(0, Service.class);
    private final Service b = services.get(1, Service.class);
    private final CacheManager manager = services.get(0, CacheManager.class);
    private final long id = ThreadLocalRandom.current().nextLong(1L << 40);

    @BeforeAll
    static void start() {
        App.Builder service = Tenants.in(App.on(TestRedis.single()))
                .with(Service.class, Logout.class)
                .bean("weirClock", Clock.class, CLOCK)
                .properties(
                        "weir.caches[short#3600].ttl=2m",
                        "weir.caches.refreshed.refresh-after=10s",
                        "weir.caches.refreshed.refresh=background");
        services = new Nodes(
                service.start(),
                service.properties("weir.key-prefix=" + UUID.randomUUID()).start());
    }

    @AfterAll
    static void stop() {
        services.close();
    }

    @Test
    void eachTenantGetsItsOwnValueOnBothServices() {
        for (String tenant : List.of("ann", "bo")) {
            assertThat(as(tenant, () -> a.role(id, tenant))).isEqualTo(tenant);
            assertThat(as(tenant, () -> a.roleLater(-id, tenant)).join()).isEqualTo(tenant);
        }
        for (String tenant : List.of("ann", "bo")) {
            assertThat(as(tenant, () -> b.role(id, "loaded"))).isEqualTo(tenant);
            assertThat(as(tenant, () -> b.roleLater(-id, "loaded")).join()).isEqualTo(tenant);
        }
        assertThat(services.stats(1, "roles").redisHits.sum()).isGreaterThanOrEqualTo(4);
    }

    @Test
    void anEvictionOrAClearReachesTheOtherServiceAndSparesOtherTenants() {
        List.of("ann", "bo", "cy").forEach(tenant -> as(tenant, () -> b.role(id, "old")));

        runAs("ann", () -> a.evictRole(id));
        runAs("bo", a::clearRoles);

        until(() -> as("ann", () -> b.role(id, "new")).equals("new")
                && as("bo", () -> b.role(id, "new")).equals("new"));
        assertThat(as("cy", () -> b.role(id, "new"))).isEqualTo("old");
    }

    @Test
    void aClearWithNoTenantReachesAllThatItsPrefixDid() {
        as("ann", () -> b.role(id, "old"));

        a.clearRoles();

        until(() -> as("ann", () -> b.role(id, "new")).equals("new"));
    }

    @Test
    void invalidateAllReachesTheTenantsThatTheNodeHasMet() {
        as("ann", () -> a.role(id, "old"));

        services.get(0, Caches.class).invalidateAll();

        assertThat(as("ann", () -> a.role(id, "new"))).isEqualTo("new");
    }

    @Test
    void theManagerInjectedByItsClassOrItsNameGivesTheSameCaches() {
        a.role(id, "old");
        services.get(0, Tenants.class).getCache("roles").evict(id);
        assertThat(a.role(id, "new")).isEqualTo("new");

        assertThat(services.node(0)
                        .context()
                        .getBean("tenants", RedisCacheManager.class)
                        .getCache("roles")
                        .get(id, String.class))
                .isEqualTo("new");
    }

    @Test
    void theManagersTtlHoldsUnlessTheNameHasItsOwnAndWhatWasPutHasNoDefault() {
        runAs("ann", () -> {
            a.role(id, "old");
            a.department(id, "old");
            a.brief(id, "old");
            manager.getCache("settings").put(id, "put");

            CLOCK.advance(Duration.ofSeconds(61));
            assertThat(List.of(a.role(id, "new"), a.department(id, "new"), a.brief(id, "new")))
                    .containsExactly("new", "old", "old");
            CLOCK.advance(Duration.ofSeconds(3_530));
            assertThat(List.of(a.department(id, "new"), a.brief(id, "new"))).containsExactly("old", "new");
            CLOCK.advance(Duration.ofDays(400));
            assertThat(a.department(id, "new")).isEqualTo("new");
            assertThat(services.get(1, CacheManager.class).getCache("settings").get(id, String.class))
                    .isEqualTo("put");
        });
    }

    @Test
    void aNameWithAndWithoutItsTtlIsOneCache() {
        a.department(id, "old");

        manager.getCache("dept").evict(id);

        assertThat(a.department(id, "new")).isEqualTo("new");
    }

    @Test
    void aClearFreesWhatWasPutForGood() {
        manager.getCache("lasting").put(id, "put");
        assertThat(TestRedis.single().keys("weir::c:=*lasting*:" + id)).hasSize(1);

        manager.getCache("lasting").clear();

        until(() -> TestRedis.single().keys("weir::c:=*lasting*:" + id).isEmpty());
    }

    @Test
    void twoTypesUnderOneKeyEachHaveHitsAndOneEvictionRemovesBoth() {
        String hash = "h" + id;
        a.serverKey(hash, "ann");
        b.clientKey(hash, "ann");

        for (Service service : List.of(a, b, a, b)) {
            assertThat(service.serverKey(hash, "loaded").data().owner()).isEqualTo("ann");
            assertThat(service.clientKey(hash, "loaded").owner()).isEqualTo("ann");
        }

        manager.getCache("keys").evict(hash);
        assertThat(List.of(a.serverKey(hash, "bo").data(), a.clientKey(hash, "bo")))
                .containsOnly(new Key("bo"));
    }

    @Test
    void soDoesAClientThatCachesByHand() {
        String hash = "h" + id;
        Cache client = services.get(1, CacheManager.class).getCache("keys");
        a.serverKey(hash, "ann");
        assertThat(client.get(hash, Key.class)).isNull();
        client.put(hash, new Key("ann"));
        until(() -> a.serverKey(hash, "again").data().owner().equals("again"));

        assertThat(b.serverKey(hash, "loaded").data().owner()).isEqualTo("again");
        assertThat(client.get(hash, Key.class)).isEqualTo(new Key("ann"));
    }

    @Test
    void weirsAnnotationsOnOneOfSpringsNamesKeepTenantsApartToo() {
        List.of("ann", "bo")
                .forEach(tenant ->
                        assertThat(as(tenant, () -> a.byWeir(id, tenant))).isEqualTo(tenant));
        as("ann", () -> b.bySpring(-id, "old"));

        runAs("ann", () -> a.invalidate(id));
        runAs("ann", () -> a.invalidate(-id));

        assertThat(List.of(as("ann", () -> a.byWeir(id, "new")), as("bo", () -> a.byWeir(id, "new"))))
                .containsExactly("new", "bo");
        until(() -> as("ann", () -> b.bySpring(-id, "new")).equals("new"));
        services.get(0, Caches.class).invalidateTag("all");
        assertThat(as("bo", () -> a.byWeir(id, "new"))).isEqualTo("new");
    }

    @Test
    void aReactiveMethodGoesByTheTenantOfItsCallAndNotOfItsSubscription() {
        as("ann", () -> a.bySpring(id, "old"));
        runAs("ann", () -> manager.getCache("moved").put(id, "ann"));

        as("ann", () -> a.invalidateLater(id)).block();

        assertThat(as("ann", () -> a.bySpring(id, "new"))).isEqualTo("new");
        assertThat(as("ann", () -> a.moved(id, "loaded")).block()).isEqualTo("ann");
        assertThat(a.moved(id, "nobody's").block()).isEqualTo("nobody's");
    }

    @Test
    void weirsCacheInvalidatesWhatWasPutThroughTheManager() {
        runAs("ann", () -> {
            manager.getCache("notes").put(id, "old");

            services.get(0, Caches.class).get("notes", String.class).invalidate(id);

            assertThat(manager.getCache("notes").get(id)).isNull();
        });
    }

    @Test
    void aCacheThatIsEvictedThroughATemplateStaysWithItsManager(CapturedOutput log) {
        a.session("ann", "old");
        assertThat(b.session("ann", "new")).isEqualTo("old");

        services.get(1, Logout.class).of("ann");

        until(() -> a.session("ann", "new").equals("new"));
        assertThat(log.getAll())
                .contains("'sessions' stays with its CacheManager, as OwnManagerTest.Logout.of reaches its keys");
    }

    @Test
    void aRefreshThatLosesTheTenantIsLeftToCallers(CapturedOutput log) {
        as("ann", () -> a.tenantAtLoad(id));
        CLOCK.advance(Duration.ofSeconds(11));

        until(() -> {
            assertThat(as("ann", () -> a.tenantAtLoad(id))).isEqualTo("ann");
            return log.getAll().contains("is refreshed by its callers");
        });
    }

    @Test
    void tenantsAreNotCountedAsCaches() {
        a.role(id, "");
        int caches = services.get(0, CacheRegistry.class).caches().size();

        IntStream.range(0, 1_200).forEach(tenant -> as("t" + tenant, () -> a.role(id, "of " + tenant)));

        assertThat(IntStream.range(0, 1_200))
                .allMatch(tenant -> as("t" + tenant, () -> a.role(id, "")).equals("of " + tenant));
        assertThat(services.get(0, CacheRegistry.class).caches()).hasSize(caches);
    }

    @Test
    void anOldNodesEvictionReachesTheEntryWhereItStandsNow() {
        as("ann", () -> a.role(id, "old"));
        as("ann", () -> a.role(-id, "old"));
        String base = services.node(0).prefix() + ":c:";

        TestRedis.single().commands().publish(base + ":invalidations", "old-node\n" + base + "@roles:" + id);

        until(() -> as("ann", () -> b.role(id, "new")).equals("new"));
        assertThat(as("ann", () -> b.role(-id, "new"))).isEqualTo("old");
    }

    @Test
    void oneServiceCarriesOutTheEvictionOfAnotherThatHasDied() {
        as("ann", () -> b.role(id, "old"));
        String entry = TestRedis.single().keys("weir::c:=*roles*:" + id).get(0);

        TestRedis.single().commands().zadd("weir::c::guards", 5, "0123456789abcdef\n" + entry);

        until(() -> as("ann", () -> b.role(id, "new")).equals("new"));
    }
}
