package dev.weir.protocols;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.limit.Limit;
import dev.weir.protocols.Service.Library;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.WebApplicationType;
import org.springframework.core.env.MapPropertySource;
import org.springframework.stereotype.Component;
import reactor.core.publisher.Mono;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class GatewayContract {

    private final Backend backend = new Backend();
    private final WebApplicationType type;
    Service service;

    GatewayContract(WebApplicationType type) {
        this.type = type;
    }

    @Component("plans")
    public static class Plans {

        public Mono<Limit> reactive() {
            return Mono.delay(Duration.ofMillis(1)).thenReturn(Limit.of("70/1m"));
        }

        /** Reactor throws if this is called on an event loop. */
        public Limit blocking() {
            return reactive().block();
        }
    }

    private Service gateway() {
        boolean servlet = type == WebApplicationType.SERVLET;
        Service gateway = new Service(
                type,
                Set.of(
                        servlet ? Library.SERVLET_GATEWAY : Library.REACTIVE_GATEWAY,
                        Library.CLOUD,
                        Library.ACTUATOR,
                        Library.SECURITY),
                Logins.on(type),
                Plans.class);
        List<String> ids = List.of("orders", "users", "shops", "exports", "plans", "tiers", "later", "free");
        for (int i = 0; i < ids.size(); i++) {
            String route = "spring.cloud.gateway.server.%s.routes[%d].".formatted(servlet ? "webmvc" : "webflux", i);
            gateway.with(
                    route + "id=" + ids.get(i),
                    route + "uri=" + backend.origin(),
                    route + "predicates[0]=Path=/" + ids.get(i) + "/{id}",
                    route + "filters[0]=StripPrefix=1",
                    route + "filters[1]=Retry=2");
        }
        return gateway;
    }

    @BeforeAll
    void start() {
        service = gateway()
                .withRecipe("spring-cloud-gateway")
                .with(
                        "management.endpoints.web.exposure.include=refresh",
                        "weir.http.headers=both",
                        "weir.limits.users.routes= USERS ",
                        "weir.limits.users.rate=20/1m",
                        "weir.limits.users.key=caller.name",
                        "weir.limits.users.final-cost=#status == 404 ? 0 : 1",
                        "weir.limits.shops.routes=sh*",
                        "weir.limits.shops.exclude-paths=/shops/open",
                        "weir.limits.shops.rate=1/1m",
                        "weir.limits.shops.key=caller.pathVariable('id')",
                        "weir.limits.exports.routes=exports",
                        "weir.limits.exports.concurrent=2",
                        "weir.limits.tiers.routes=tiers",
                        "weir.limits.tiers.rate=1/1m",
                        "weir.limits.tiers.tier=caller.path == '/tiers/blocking' ? @plans.blocking() : @plans.reactive()",
                        "weir.limits.plans.routes=plans",
                        "weir.limits.plans.rate=2/1m")
                .start();
    }

    @AfterAll
    void stop() {
        service.close();
        backend.close();
    }

    @Test
    void aRouteIsLimitedOnAllNodesAndNoOtherIs() {
        for (int i = 0; i < 3; i++) {
            assertThat(service.get(i, "/orders/7", "X-Customer", "acme").body()).isEqualTo("ok");
        }
        int proxied = backend.requests.get();

        HttpResponse<String> refused = service.get(1, "/orders/7", "X-Customer", "acme");

        assertThat(refused.statusCode()).isEqualTo(429);
        assertThat(refused.headers().allValues("Retry-After")).containsExactly("20");
        assertThat(refused.body()).contains("quota-exceeded");
        assertThat(backend.requests).hasValue(proxied);
        assertThat(service.get(0, "/orders/7", "X-Customer", "other").statusCode())
                .isEqualTo(200);
        assertThat(service.get(0, "/free/7", "X-Customer", "acme").headers().allValues("RateLimit"))
                .isEmpty();
    }

    @Test
    void aRuleSeesTheRoutesVariablesAndThePathAsItArrived() {
        assertThat(Stream.of("north", "south", "north", "open", "open")
                        .map(shop -> service.get(0, "/shops/" + shop).statusCode()))
                .containsExactly(200, 200, 429, 200, 200);
    }

    @Test
    void aRetryOfTheRouteIsNotChargedAndTheFinalCostSeesTheBackendsStatus() {
        int before = backend.requests.get();
        service.get(0, "/users/7?status=500", "Authorization", Service.basic("bob"));
        assertThat(service.get(1, "/users/7?status=404", "Authorization", Service.basic("bob"))
                        .statusCode())
                .isEqualTo(404);

        assertThat(backend.requests.get() - before).isGreaterThan(2);
        service.awaitUsed("users", "bob", 1);
    }

    @Test
    void aBackendsOwnEntriesSurvive() {
        String query = Backend.query(
                "status",
                "429",
                "Retry-After",
                "9",
                "RateLimit",
                "\"db\";r=0;t=9",
                "RateLimit-Policy",
                "\"db\";q=5;w=10",
                "X-RateLimit-Limit",
                "5",
                "X-RateLimit-Remaining",
                "0");

        HttpResponse<String> response = service.get(0, "/users/7" + query, "Authorization", Service.basic("ann"));

        assertThat(response.statusCode()).isEqualTo(429);
        assertThat(response.headers().map())
                .containsEntry("Retry-After", List.of("9"))
                .containsEntry("RateLimit", List.of("\"users\";r=19;t=3,\"db\";r=0;t=9"))
                .containsEntry("RateLimit-Policy", List.of("\"users\";q=20;w=60,\"db\";q=5;w=10"))
                .containsEntry("X-RateLimit-Limit", List.of("5"))
                .containsEntry("X-RateLimit-Remaining", List.of("0"));
    }

    @Test
    void aRefreshAppliesAChangedRateAndKeepsItWhenTheNextIsBad() {
        assertThat(service.get(0, "/plans/1").headers().allValues("RateLimit-Policy"))
                .containsExactly("\"plans\";q=2;w=60");

        for (String rate : List.of("50/1m", "lots")) {
            service.node(0)
                    .getEnvironment()
                    .getPropertySources()
                    .addFirst(new MapPropertySource("changed", Map.of("weir.limits.plans.rate", rate)));
            assertThat(service.post(0, "/actuator/refresh", "{}").statusCode()).isEqualTo(200);

            assertThat(service.get(0, "/plans/1").headers().allValues("RateLimit-Policy"))
                    .containsExactly("\"plans\";q=50;w=60");
        }
    }

    @Test
    void aProxiedStreamHoldsItsPermitUntilItsClientLeaves() throws IOException {
        try (Download download = new Download(service.url(1, "http", "/exports/endless"))) {
            download.readUntil("ok");
            service.awaitUsed("exports", null, 1);
        }
        // Gateway 4.3 on Spring MVC reads the backend's stream to its end after a hang-up, so the call is still in
        // progress.
        backend.endsStreams = type == WebApplicationType.SERVLET
                && SpringBootVersion.getVersion().startsWith("3.");

        service.awaitUsed("exports", null, 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"reactive", "blocking"})
    void aTierMayComeFromABeanThatWaits(String bean) {
        assertThat(service.get(0, "/tiers/" + bean).headers().allValues("RateLimit-Policy"))
                .containsExactly("\"tiers\";q=70;w=60");
    }

    @Test
    void anIdThatNoRouteHasStopsStartUp() {
        assertThatThrownBy(() -> gateway()
                        .with("weir.limits.x.rate=1/s", "weir.limits.x.routes=odrers,invoices,discovered*")
                        .start(1))
                .hasMessageContainingAll("no route has the id 'odrers'. Did you mean 'orders'?", "write 'invoices*'")
                .hasMessageNotContaining("discovered");
    }

    @Test
    void aRefreshAddsChangesAndRemovesTheLimitOfARoute() {
        Map<String, Object> settings =
                new HashMap<>(Map.of("weir.limits.fresh.rate", "1/1m", "weir.limits.fresh.routes", "later"));
        service.node(1).getEnvironment().getPropertySources().addFirst(new MapPropertySource("fresh", settings));
        assertThat(statusesAfterRefresh("a", "b")).containsExactly(200, 429);

        settings.put("weir.limits.fresh.key", "caller.pathVariable('id')");
        assertThat(statusesAfterRefresh("a", "b", "a")).containsExactly(200, 200, 429);

        settings.put("weir.limits.fresh.key", "caller.nonsense");
        assertThat(statusesAfterRefresh("c", "a")).containsExactly(200, 429);

        settings.clear();
        assertThat(statusesAfterRefresh("a", "a")).containsExactly(200, 200);
    }

    private List<Integer> statusesAfterRefresh(String... ids) {
        assertThat(service.post(1, "/actuator/refresh", "{}").statusCode()).isEqualTo(200);
        return Stream.of(ids)
                .map(id -> service.get(1, "/later/" + id).statusCode())
                .toList();
    }
}
