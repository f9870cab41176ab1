package dev.weir.protocols;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.limit.RateLimited;
import dev.weir.protocols.Service.Library;
import java.lang.reflect.Type;
import java.net.http.WebSocketHandshakeException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.core.annotation.Order;
import org.springframework.messaging.handler.annotation.MessageExceptionHandler;
import org.springframework.messaging.handler.annotation.MessageMapping;
import org.springframework.messaging.simp.annotation.SendToUser;
import org.springframework.messaging.simp.config.MessageBrokerRegistry;
import org.springframework.messaging.simp.stomp.StompHeaders;
import org.springframework.messaging.simp.stomp.StompSession;
import org.springframework.messaging.simp.stomp.StompSessionHandlerAdapter;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.socket.WebSocketHttpHeaders;
import org.springframework.web.socket.client.WebSocketClient;
import org.springframework.web.socket.client.standard.StandardWebSocketClient;
import org.springframework.web.socket.config.annotation.EnableWebSocketMessageBroker;
import org.springframework.web.socket.config.annotation.StompEndpointRegistry;
import org.springframework.web.socket.config.annotation.WebSocketMessageBrokerConfigurer;
import org.springframework.web.socket.messaging.WebSocketStompClient;
import org.springframework.web.socket.sockjs.client.SockJsClient;
import org.springframework.web.socket.sockjs.client.WebSocketTransport;

class StompTest {

    private static Service service;

    @EnableWebSocketMessageBroker
    static class Broker implements WebSocketMessageBrokerConfigurer {

        @Override
        public void registerStompEndpoints(StompEndpointRegistry endpoints) {
            endpoints.addEndpoint("/socket", "/scarce");
            endpoints.addEndpoint("/sockjs").withSockJS();
            endpoints.setPreserveReceiveOrder(true);
        }

        /** The broker has no destination for errors. */
        @Override
        public void configureMessageBroker(MessageBrokerRegistry broker) {
            broker.setApplicationDestinationPrefixes("/app").enableSimpleBroker("/queue/chat");
        }
    }

    @Controller
    static class Chat {

        @MessageMapping("/chat")
        @SendToUser("/queue/chat")
        @RateLimited(name = "chat", rate = "2/1m", key = "caller.name")
        String chat(String text) {
            return "You said " + text;
        }

        @MessageMapping("/later")
        @SendToUser("/queue/chat")
        @RateLimited(
                name = "later",
                rate = "1/1m",
                key =
                        "{caller.name, caller.ip, caller.path, caller.header('X-Shop'), caller.header('room'), caller.param('v')}")
        CompletableFuture<String> later() {
            return completedFuture("done");
        }
    }

    @ControllerAdvice
    @Order(0)
    static class CatchAll {

        @MessageExceptionHandler
        void swallow(Exception failure) {}
    }

    @BeforeAll
    static void start() {
        service = new Service(
                        WebApplicationType.SERVLET,
                        Set.of(Library.SECURITY),
                        Broker.class,
                        Chat.class,
                        CatchAll.class,
                        Logins.Servlet.class)
                .with(
                        "server.forward-headers-strategy=framework",
                        "weir.limits.sockets.paths=/scarce",
                        "weir.limits.sockets.concurrent=1",
                        "weir.limits.handshakes.paths=/scarce",
                        "weir.limits.handshakes.rate=9/1h",
                        "weir.limits.handshakes.final-cost=#status == 101 ? 3 : 1")
                .start();
    }

    @AfterAll
    static void stop() {
        service.close();
    }

    @Test
    void theSenderOfARefusedMessageIsToldAndItsSessionStaysOpen() throws InterruptedException {
        try (Client first = new Client(0, "ann", "/socket");
                Client second = new Client(1, "ann", "/socket")) {
            assertThat(first.ask("/app/chat").body()).isEqualTo("You said hi");
            assertThat(second.ask("/app/chat").body()).isEqualTo("You said hi");

            Frame refusal = second.ask("/app/chat");

            assertThat(refusal.headers().toSingleValueMap())
                    .containsEntry("destination", "/user/queue/errors")
                    .containsEntry("refused-destination", "/app/chat")
                    .containsEntry("retry-after", "30");
            assertThat(refusal.body()).contains("\"violated-policies\":[\"chat\"]");
            service.clock.advance(Duration.ofSeconds(30));
            assertThat(second.ask("/app/chat").body()).isEqualTo("You said hi");
            assertThat(first.frames).isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource({"bob, /socket", "cat, /sockjs"})
    void theCallerIsMadeOfTheHandshakeAndTheFrame(String user, String endpoint) throws InterruptedException {
        try (Client client = new Client(0, user, endpoint + "?v=2")) {
            assertThat(client.ask("/app/later").body()).isEqualTo("done");
            assertThat(client.ask("/app/later").body()).contains("Rate limit exceeded");
        }

        service.awaitUsed("later", List.of(user, "203.0.113.9", "/app/later", "north", "lobby", "2"), 1);
    }

    @Test
    void aSenderThatHasNotSubscribedIsToldToo() {
        service.limiter("chat").block("dan", Duration.ofMinutes(1));
        try (TextSocket socket =
                new TextSocket(service.url(1, "ws", "/socket"), "v12.stomp", "Authorization", Service.basic("dan"))) {
            assertThat(socket.ask("CONNECT\naccept-version:1.2\n\n\0")).startsWith("CONNECTED");

            assertThat(socket.ask("SEND\ndestination:/app/chat\nreceipt:r1\n\nhi\0"))
                    .startsWith("MESSAGE")
                    .contains("retry-after:60", "receipt-id:r1");
        }
    }

    @Test
    void aSocketHoldsItsPermitUntilItClosesAndItsFinalCostIsSettledAtTheHandshake() {
        Supplier<TextSocket> open = () ->
                new TextSocket(service.url(0, "ws", "/scarce"), "v12.stomp", "Authorization", Service.basic("ann"));
        try (TextSocket socket = open.get()) {
            assertThat(socket.ask("CONNECT\naccept-version:1.2\n\n\0")).startsWith("CONNECTED");
            service.awaitUsed("handshakes", null, 3);

            assertThatThrownBy(open::get).hasCauseInstanceOf(WebSocketHandshakeException.class);
        }

        service.awaitUsed("sockets", null, 0);
    }

    private record Frame(StompHeaders headers, String body) {}

    private static final class Client extends StompSessionHandlerAdapter implements AutoCloseable {

        final BlockingQueue<Frame> frames = new LinkedBlockingQueue<>();
        private final StompSession session;

        Client(int node, String user, String endpoint) {
            WebSocketClient plain = new StandardWebSocketClient();
            WebSocketClient transport = endpoint.startsWith("/sockjs") ? sockJs(plain) : plain;
            WebSocketHttpHeaders handshake = new WebSocketHttpHeaders();
            handshake.add("Authorization", Service.basic(user));
            handshake.add("X-Shop", "north");
            handshake.add("X-Forwarded-For", "6.6.6.6, 203.0.113.9");
            session = new WebSocketStompClient(transport)
                    .connectAsync(service.url(node, "ws", endpoint), handshake, null, this)
                    .join();
            session.subscribe("/user/queue/chat", this);
            session.subscribe("/user/queue/errors", this);
        }

        private static WebSocketClient sockJs(WebSocketClient plain) {
            SockJsClient client = new SockJsClient(List.of(new WebSocketTransport(plain)));
            client.setInfoReceiver((url, headers) -> "{\"websocket\": true}");
            return client;
        }

        Frame ask(String destination) throws InterruptedException {
            StompHeaders headers = new StompHeaders();
            headers.setDestination(destination);
            headers.set("room", "lobby");
            headers.set("X-Shop", "forged");

            session.send(headers, "hi".getBytes(StandardCharsets.UTF_8));
            return frames.take();
        }

        @Override
        public Type getPayloadType(StompHeaders headers) {
            return byte[].class;
        }

        @Override
        public void handleFrame(StompHeaders headers, Object payload) {
            frames.add(new Frame(headers, new String((byte[]) payload, StandardCharsets.UTF_8)));
        }

        @Override
        public void close() {
            session.disconnect();
        }
    }
}
