package dev.weir.protocols;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.weir.limit.RateLimited;
import dev.weir.protocols.Service.Library;
import graphql.GraphQLError;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.annotation.Order;
import org.springframework.graphql.data.method.annotation.GraphQlExceptionHandler;
import org.springframework.graphql.data.method.annotation.QueryMapping;
import org.springframework.graphql.data.method.annotation.SchemaMapping;
import org.springframework.graphql.data.method.annotation.SubscriptionMapping;
import org.springframework.graphql.server.WebGraphQlRequest;
import org.springframework.graphql.server.WebGraphQlResponse;
import org.springframework.graphql.server.WebSocketGraphQlInterceptor;
import org.springframework.graphql.server.WebSocketGraphQlRequest;
import org.springframework.graphql.server.WebSocketSessionInfo;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.ControllerAdvice;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@ExtendWith(OutputCaptureExtension.class)
abstract class GraphQlContract {

    private final Service service;

    GraphQlContract(WebApplicationType type) {
        service = new Service(
                        type,
                        Set.of(Library.GRAPHQL, Library.SECURITY),
                        Fields.class,
                        CatchAll.class,
                        SocketLogin.class,
                        Logins.on(type))
                .with("spring.graphql.websocket.path=/socket", "server.forward-headers-strategy=framework");
    }

    @Controller
    static class Fields {

        @QueryMapping
        String greeting() {
            return "hello";
        }

        @QueryMapping
        @RateLimited(name = "report", key = "caller.name")
        CompletableFuture<String> summary() {
            return completedFuture("42 orders");
        }

        @QueryMapping
        @RateLimited(name = "report", rate = "2/1m", key = "caller.name")
        Mono<String> report() {
            return Mono.just("42 orders");
        }

        /** Its own fields are fetched on a thread that has never seen the request. */
        @QueryMapping
        Mono<Object> shop() {
            return Mono.delay(Duration.ofMillis(1)).thenReturn(new Object());
        }

        @SchemaMapping(typeName = "Shop")
        @RateLimited(
                name = "stock",
                rate = "9/1m",
                key = "{caller.name, caller.hasRole('BOB'), caller.ip, caller.header('X-Shop')}")
        CompletableFuture<String> stock() {
            return completedFuture("7");
        }

        @SubscriptionMapping
        @RateLimited(name = "ticks", concurrent = "1", key = "caller.name")
        Flux<String> ticks() {
            return Flux.just("tick").concatWith(Flux.never());
        }
    }

    @ControllerAdvice
    @Order(0)
    static class CatchAll {

        @GraphQlExceptionHandler
        GraphQLError anything(Exception failure) {
            return GraphQLError.newError()
                    .message("Something went wrong: " + failure)
                    .build();
        }
    }

    /** Signs in the user whom {@code connection_init} or a header names, as Spring's own interceptors do for a token. */
    @Order(0)
    static class SocketLogin implements WebSocketGraphQlInterceptor {

        @Override
        public Mono<Object> handleConnectionInitialization(WebSocketSessionInfo session, Map<String, Object> payload) {
            session.getAttributes().putAll(payload);
            return Mono.empty();
        }

        @Override
        public Mono<WebGraphQlResponse> intercept(WebGraphQlRequest request, Chain chain) {
            Object user = request instanceof WebSocketGraphQlRequest message
                    ? message.getSessionInfo().getAttributes().get("user")
                    : request.getHeaders().getFirst("X-User");
            return user == null
                    ? chain.next(request)
                    : chain.next(request)
                            .contextWrite(ReactiveSecurityContextHolder.withAuthentication(
                                    new TestingAuthenticationToken(user, "", "ROLE_USER")));
        }
    }

    @BeforeAll
    void start() {
        service.start();
    }

    @AfterAll
    void stop() {
        service.close();
    }

    private static String[] headers(String user) {
        return new String[] {
            "Authorization", Service.basic(user), "X-Shop", "north", "X-Forwarded-For", "6.6.6.6, 203.0.113.9"
        };
    }

    private String query(int node, String user, String query) {
        return service.post(node, "/graphql", "{\"query\": \"" + query + "\"}", headers(user))
                .body();
    }

    private TextSocket connect(int node, String user, String payload) {
        TextSocket socket = new TextSocket(service.url(node, "ws", "/socket"), "graphql-transport-ws", headers(user));
        assertThat(socket.ask("{\"type\": \"connection_init\", \"payload\": " + payload + "}"))
                .contains("connection_ack");
        return socket;
    }

    private static String subscribe(TextSocket socket, String query) {
        return socket.ask("{\"id\": \"%s\", \"type\": \"subscribe\", \"payload\": {\"query\": \"%s\"}}"
                .formatted(UUID.randomUUID(), query));
    }

    @Test
    void aRefusedFieldIsAnErrorOfItsOwnAndTheOthersAnswer(CapturedOutput log) {
        assertThat(query(0, "ann", "{ a: report b: report }")).doesNotContain("errors");

        String answer = query(1, "ann", "{ greeting report }");

        assertThat(JsonPath.<String>read(answer, "$.data.greeting")).isEqualTo("hello");
        assertThat(JsonPath.<List<String>>read(answer, "$.errors[0].path")).containsExactly("report");
        assertThat(JsonPath.<Map<String, Object>>read(answer, "$.errors[0].extensions"))
                .containsEntry("code", "RATE_LIMITED")
                .containsEntry("retryAfter", 30);
        assertThat(log).doesNotContain("Unresolved");
        assertThat(query(1, "bob", "{ report }")).contains("42 orders");
    }

    @Test
    void aNestedFieldHasTheSameCallerOverHttpAndOverAWebSocket() {
        assertThat(query(0, "bob", "{ shop { stock } }")).contains("\"7\"");
        try (TextSocket socket = connect(1, "bob", "{}")) {
            assertThat(subscribe(socket, "{ shop { stock } }")).contains("\"7\"");
        }

        service.awaitUsed("stock", List.of("bob", true, "203.0.113.9", "north"), 2);
    }

    @Test
    void aUserWhoSignsInOnTheSocketIsTheCaller() {
        try (TextSocket socket = connect(0, "cat", "{\"user\": \"eve\"}")) {
            assertThat(subscribe(socket, "{ report }")).contains("42 orders");
        }

        service.awaitUsed("report", "eve", 1);
    }

    @Test
    void soIsOneWhomAnInterceptorSignsInOverHttp() {
        assertThat(service.post(0, "/graphql", "{\"query\": \"{ report summary }\"}", "X-User", "fay")
                        .body())
                .doesNotContain("errors");

        service.awaitUsed("report", "fay", 2);
    }

    @Test
    void aSubscriptionHoldsItsPermitUntilItsClientLeaves() {
        try (TextSocket first = connect(0, "dan", "{}");
                TextSocket second = connect(1, "dan", "{}")) {
            assertThat(subscribe(first, "subscription { ticks }")).contains("\"tick\"");
            assertThat(subscribe(second, "subscription { ticks }")).contains("RATE_LIMITED");
        }

        service.awaitUsed("ticks", "dan", 0);
    }
}
