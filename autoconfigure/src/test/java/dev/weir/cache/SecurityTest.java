package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.model.CacheKey;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.Scope;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.core.context.SecurityContextHolder;

/** Method security and tenants. The signed-in name is the tenant. */
@Tag("redis")
@ParameterizedClass
@MethodSource("dev.weir.testing.TestRedis#both")
class SecurityTest {

    /** Weir knows nothing of it, so it stays behind when a load moves to another thread. */
    private static final ThreadLocal<String> REGION = ThreadLocal.withInitial(() -> "default");

    public static class Tenant {
        public String region() {
            return REGION.get();
        }

        public String id() {
            return Objects.requireNonNull(SecurityContextHolder.getContext().getAuthentication(), "no tenant")
                    .getName();
        }
    }

    @EnableMethodSecurity
    static class Secured {}

    static class Reports {
        @PreAuthorize("hasRole('ADMIN')")
        @Cached
        public String secret() {
            return "secret";
        }

        @Cached(name = "reports", key = "#id", tags = "'year'")
        public String report(int id, String text) {
            return text;
        }

        @Cached("reports")
        public CompletableFuture<String> author(int id) {
            return CompletableFuture.completedFuture(new Tenant().id());
        }

        @Cached("regional")
        public CompletableFuture<String> region(int id) {
            return CompletableFuture.completedFuture(REGION.get());
        }

        @Cached(name = "regional", each = "#ids")
        public CompletableFuture<Map<Integer, String>> regions(Set<Integer> ids) {
            return CompletableFuture.completedFuture(Map.of(1, REGION.get()));
        }

        @Cached("visits")
        public int visits() {
            return 1;
        }

        @Invalidates("reports")
        public void change(int id) {}

        @Invalidates(name = "reports", all = true)
        public void changeAll() {}

        @Invalidates(tags = "'year'")
        public void closeYear() {}
    }

    private static Nodes nodes;

    private final TestRedis redis;
    private final Reports reports = nodes.get(0, Reports.class);
    private final Caches caches = nodes.get(0, Caches.class);
    private final CacheRegistry registry = nodes.get(0, CacheRegistry.class);

    SecurityTest(TestRedis redis) {
        this.redis = redis;
    }

    @BeforeParameterizedClassInvocation
    static void start(TestRedis redis) {
        nodes = new Nodes(
                App.on(redis)
                        .with(Secured.class, Reports.class)
                        .bean("tenant", Tenant.class, new Tenant())
                        .properties("weir.caches.reports.scope=@tenant.id()", "weir.caches.visits.scope=caller.ip")
                        .properties("weir.caches.regional.scope=@tenant.region()"),
                2);
    }

    @AfterParameterizedClassInvocation(injectArguments = false)
    static void stop() {
        nodes.close();
    }

    private void asAnOperator(List<InvalidationTarget> targets) {
        registry.writes().invalidateNow(targets).join();
    }

    @BeforeEach
    void reset() {
        nodes.clear(redis);
    }

    @AfterEach
    void signOut() {
        SecurityContextHolder.clearContext();
        REGION.remove();
    }

    private static void signIn(String name) {
        SecurityContextHolder.getContext()
                .setAuthentication(
                        new TestingAuthenticationToken(name, "", name.equals("admin") ? "ROLE_ADMIN" : "ROLE_USER"));
    }

    private static <T> T as(String name, Supplier<T> call) {
        signIn(name);
        return call.get();
    }

    @Test
    void aHitNeverSkipsMethodSecurity() {
        assertThat(as("admin", reports::secret)).isEqualTo("secret");

        assertThatExceptionOfType(AccessDeniedException.class).isThrownBy(() -> as("ann", reports::secret));
    }

    @Test
    void tenantsNeverSeeEachOthersEntries() {
        as("ann", () -> reports.report(1, "Ann's"));
        as("bo", () -> reports.report(1, "Bo's"));

        for (Reports node : List.of(reports, nodes.get(1, Reports.class))) {
            assertThat(as("ann", () -> node.report(1, "loaded"))).isEqualTo("Ann's");
            assertThat(as("bo", () -> node.report(1, "loaded"))).isEqualTo("Bo's");
        }
        assertThat(as("cy", () -> caches.get("reports", String.class).getIfPresent(1)))
                .isEmpty();
    }

    @Test
    void anAsynchronousLoadRunsAsItsCaller() {
        assertThat(List.of(
                        as("ann", () -> reports.author(9)).join(),
                        as("bo", () -> reports.author(9)).join()))
                .containsExactly("ann", "bo");
    }

    @Test
    void anAsynchronousLoadThatHasLostItsTenantFailsRatherThanCacheAnothersValue() {
        REGION.set("north");

        assertThatThrownBy(reports.region(1)::join).hasMessageContaining("TaskDecorator");
        assertThatThrownBy(reports.regions(Set.of(1))::join).hasMessageContaining("TaskDecorator");

        assertThat(caches.get("regional", String.class).getIfPresent(1)).isEmpty();
    }

    @Test
    void noInvalidationReachesAnotherTenant() {
        NamedCache cache = registry.find("reports");
        List<Runnable> invalidations = List.of(
                () -> reports.change(1),
                reports::changeAll,
                reports::closeYear,
                () -> caches.invalidateTag("year"),
                () -> caches.get("reports", String.class).invalidateAll(),
                () -> asAnOperator(cache.entries(Scope.of("ann", null), CacheKey.stored("1"))),
                () -> asAnOperator(List.of(registry.tag("ann", "year"))),
                () -> asAnOperator(cache.allEntriesOfAllHomes("ann")));
        as("bo", () -> reports.report(1, "Bo's"));
        as("ann", () -> reports.report(1, "Ann's"));

        for (int i = 0; i < invalidations.size(); i++) {
            invalidations.get(i).run();
            assertThat(reports.report(1, "round " + i)).isEqualTo("round " + i);
        }

        assertThat(as("bo", () -> nodes.get(1, Reports.class).report(1, "loaded")))
                .isEqualTo("Bo's");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> asAnOperator(cache.entries(Scope.NONE, CacheKey.stored("1"))));
    }

    @Test
    void aTagNeedsATenantOnlyWhereAScopedCacheHasTags() {
        assertThatThrownBy(() -> caches.invalidateTag("year")).hasMessageContaining("no tenant");

        // The scope of the untagged cache needs an HTTP request, and this is none.
        as("ann", () -> reports.report(1, "first"));
        caches.invalidateTag("year");

        assertThat(reports.report(1, "second")).isEqualTo("second");
    }

    @Test
    void anOperatorsClearAndInvalidateAllReachEveryTenant() {
        as("ann", () -> reports.report(1, "first"));
        signOut();
        asAnOperator(registry.find("reports").allEntriesOfAllHomes(null));
        assertThat(as("ann", () -> reports.report(1, "second"))).isEqualTo("second");
        signOut();
        caches.invalidateAll();

        assertThat(as("ann", () -> reports.report(1, "third"))).isEqualTo("third");
    }
}
