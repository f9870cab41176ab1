package dev.weir.protocols;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.limit.RateLimitExceededException;
import dev.weir.limit.RateLimited;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpHeaders;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.client.support.RestClientAdapter;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.invoker.HttpServiceProxyFactory;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

class OutgoingTest {

    private static final Backend VENDOR = new Backend();
    private static Service service;

    interface Api {

        @GetExchange("/api/1")
        String get();
    }

    static class Clients {

        @Bean
        RestClient ownRestClient() {
            return RestClient.create();
        }

        @Bean
        @SuppressWarnings({"deprecation", "removal"}) // Applications still use RestTemplate.
        RestTemplate ownTemplate() {
            return new RestTemplate();
        }

        @Bean
        WebClient ownWebClient() {
            return WebClient.create();
        }
    }

    static class Calls {

        @RateLimited(name = "sdk", rate = "1000/s", outbound = true)
        String blocking(URI url) {
            try {
                return RestClient.builder()
                        .requestFactory(new SimpleClientHttpRequestFactory())
                        .build()
                        .get()
                        .uri(url)
                        .retrieve()
                        .body(String.class);
            } catch (RuntimeException failed) {
                throw new IllegalStateException("The vendor failed", failed);
            }
        }

        @RateLimited(name = "sdk")
        Mono<String> reactive(URI url) {
            return WebClient.create().get().uri(url).retrieve().bodyToMono(String.class);
        }
    }

    enum Client {
        REST_CLIENT,
        WEB_CLIENT,
        REST_CLIENT_BEAN,
        WEB_CLIENT_BEAN;

        String get(int node, URI url, String... header) {
            Consumer<HttpHeaders> headers =
                    all -> all.add(header.length == 0 ? "X-None" : header[0], header.length == 0 ? "" : header[1]);
            if (this == REST_CLIENT || this == REST_CLIENT_BEAN) {
                RestClient client = this == REST_CLIENT
                        ? service.bean(node, RestClient.Builder.class).clone().build()
                        : service.bean(node, RestClient.class);
                return client.get().uri(url).headers(headers).retrieve().body(String.class);
            }
            WebClient client = this == WEB_CLIENT
                    ? service.bean(node, WebClient.Builder.class).build()
                    : service.bean(node, WebClient.class);
            return client.get()
                    .uri(url)
                    .headers(headers)
                    .retrieve()
                    .bodyToMono(String.class)
                    .block();
        }
    }

    @BeforeAll
    static void start() {
        service = new Service(WebApplicationType.NONE, Set.of(), Clients.class, Calls.class)
                .withRecipe("outgoing-calls")
                .with(
                        "weir.limits.vendor.urls=" + VENDOR.origin().toUpperCase(Locale.ROOT) + "/api/**",
                        "weir.limits.vendor.max-wait=0", // The clock stands still.
                        "weir.limits.shops.urls=http://127.0.0.*:*/shops/{shop}/**",
                        "weir.limits.shops.rate=1/s",
                        "weir.limits.shops.key={caller.pathVariable('shop'), caller.header('X-Account'), caller.name}",
                        "weir.limits.users.urls=" + VENDOR.origin() + "/users/**",
                        "weir.limits.users.rate=10/s",
                        "weir.limits.users.key=caller.name",
                        "weir.limits.slow.urls=" + VENDOR.origin() + "/slow/**",
                        "weir.limits.slow.concurrent=1",
                        "weir.limits.open.urls=" + VENDOR.origin() + "/open/**",
                        "weir.limits.open.rate=unlimited",
                        "weir.limits.billed.urls=" + VENDOR.origin() + "/billed/**",
                        "weir.limits.billed.rate=1000/day",
                        "weir.limits.billed.final-cost=#responseHeaders['X-Cost']")
                .start();
    }

    @AfterAll
    static void stop() {
        service.close();
        VENDOR.close();
    }

    @BeforeEach
    void forget() {
        service.clock.advance(Duration.ofDays(2));
        VENDOR.requests.set(0);
    }

    private static URI url(String path) {
        return URI.create(VENDOR.origin() + path);
    }

    @ParameterizedTest
    @EnumSource
    void allNodesTogetherSendNoMoreThanTheRate(Client client) {
        for (int i = 0; i < 10; i++) {
            assertThat(client.get(i, url("/api/1"))).isEqualTo("ok");
        }

        assertThatThrownBy(() -> client.get(0, url("/api/1")))
                .isInstanceOfSatisfying(
                        RateLimitExceededException.class,
                        ex -> assertThat(ex.decision().outbound()).isTrue());
        assertThat(VENDOR.requests).hasValue(10);
        assertThat(client.get(0, url("/other"))).isEqualTo("ok");
    }

    @Test
    void anInterfaceClientIsLimited() {
        RestClient client = service.bean(0, RestClient.Builder.class)
                .baseUrl(VENDOR.origin())
                .build();

        HttpServiceProxyFactory.builderFor(RestClientAdapter.create(client))
                .build()
                .createClient(Api.class)
                .get();

        service.awaitUsed("vendor", null, 1);
    }

    @Test
    @SuppressWarnings({"deprecation", "removal"})
    void soIsARestTemplate() {
        service.bean(0, RestTemplate.class).getForObject(url("/api/1"), String.class);

        service.awaitUsed("vendor", null, 1);
    }

    @Test
    void aRetryOnAnEventLoopKeepsItsUser() {
        SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("ann", "", "ROLE_USER"));
        try {
            Mono<String> call = service.bean(0, WebClient.class)
                    .get()
                    .uri(url("/users/1?status=500"))
                    .retrieve()
                    .bodyToMono(String.class);
            assertThatThrownBy(call.retry(3)::block).isInstanceOf(WebClientResponseException.class);
        } finally {
            SecurityContextHolder.clearContext();
        }

        service.awaitUsed("users", "ann", 4);
    }

    @Test
    void eachRetryTakesAPermit() {
        Mono<String> withRetries = service.bean(0, WebClient.class)
                .get()
                .uri(url("/api/1?status=500"))
                .retrieve()
                .bodyToMono(String.class)
                .retry(3);

        assertThatThrownBy(withRetries::block).isInstanceOf(WebClientResponseException.class);
        service.awaitUsed("vendor", null, 4);
    }

    @Test
    void soDoesEachAttemptOfAFilterThatTheApplicationAdds() {
        WebClient retrying = service.bean(0, WebClient.Builder.class)
                .filter((request, next) -> next.exchange(request)
                        .flatMap(ClientResponse::releaseBody)
                        .then(next.exchange(request)))
                .build();

        retrying.get().uri(url("/api/1")).retrieve().toBodilessEntity().block();

        service.awaitUsed("vendor", null, 2);
    }

    @ParameterizedTest
    @CsvSource({"REST_CLIENT, vendor, /api/1", "WEB_CLIENT, vendor, /api/1", "REST_CLIENT, open, /open/1"})
    void aVendorThatSaysToWaitIsLeftAloneByAllNodes(Client client, String limit, String path) {
        for (int i = 0; i < 40; i++) {
            int node = i;
            assertThatThrownBy(() -> client.get(node, url(path + "?status=429&Retry-After=3")));
        }

        assertThat(VENDOR.requests).hasValue(1);
        assertThat(service.limiter(limit).peek(null).retryAfter()).contains(Duration.ofSeconds(3));
        service.clock.advance(Duration.ofSeconds(3));
        assertThat(client.get(1, url(path))).isEqualTo("ok");
    }

    @Test
    void aSpentRateLimitOfASuccessIsObeyed() {
        assertThat(Client.WEB_CLIENT.get(0, url("/api/1" + Backend.query("RateLimit", "\"day\";r=0;t=99999999"))))
                .isEqualTo("ok");

        assertThat(service.limiter("vendor").peek(null).retryAfter()).contains(Duration.ofMinutes(10));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anAnnotatedMethodLearnsFromTheClientsException(boolean reactive) {
        URI url = url("/sdk?status=503&Retry-After=3");
        for (int i = 0; i < 40; i++) {
            Calls calls = service.bean(i, Calls.class);
            assertThatThrownBy(reactive ? calls.reactive(url)::block : () -> calls.blocking(url));
        }

        assertThat(VENDOR.requests).hasValue(1);
    }

    @ParameterizedTest
    @EnumSource(names = {"REST_CLIENT", "WEB_CLIENT"})
    void theCallerIsTheRequestAndTheSignedInUser(Client client) {
        SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("ann", "", "ROLE_USER"));
        try {
            client.get(0, url("/shops/north/1"), "X-Account", "a");
            client.get(1, url("/shops/south/1"), "X-Account", "a");
        } finally {
            SecurityContextHolder.clearContext();
        }

        service.awaitUsed("shops", List.of("north", "a", "ann"), 1);
    }

    @ParameterizedTest
    @EnumSource(names = {"REST_CLIENT", "WEB_CLIENT"})
    void theFinalCostReadsTheResponse(Client client) {
        client.get(0, url("/billed/1?X-Cost=70"));

        service.awaitUsed("billed", null, 70);
    }

    @ParameterizedTest
    @EnumSource(names = {"REST_CLIENT", "WEB_CLIENT"})
    void callsOneAfterAnotherNeedOnePermit(Client client) {
        for (int i = 0; i < 5; i++) {
            assertThat(client.get(i, url("/slow/1"))).isEqualTo("ok");
            assertThatThrownBy(() -> client.get(0, url("/slow/1?status=500"))).hasMessageContaining("500");
        }
    }

    @Test
    void aPermitLastsUntilTheBodyHasBeenReadOrLeft() throws IOException, InterruptedException {
        BlockingQueue<String> read = new LinkedBlockingQueue<>();
        Disposable download = service.bean(0, WebClient.class)
                .get()
                .uri(url("/slow/endless"))
                .retrieve()
                .bodyToFlux(String.class)
                .subscribe(read::add);
        read.take();
        service.awaitUsed("slow", null, 1);
        download.dispose();
        service.awaitUsed("slow", null, 0);

        try (InputStream body = service.bean(1, RestClient.class)
                .get()
                .uri(url("/slow/1"))
                .exchange((request, response) -> response.getBody(), false)) {
            assertThat(body.read()).isEqualTo('o');
            service.awaitUsed("slow", null, 1);
        }
        service.awaitUsed("slow", null, 0);
    }
}
