package dev.weir.protocols;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.Caller;
import dev.weir.CallerResolver;
import dev.weir.limit.Admission;
import dev.weir.limit.RateLimitExceededException;
import dev.weir.limit.RateLimited;
import dev.weir.limit.RateLimiters;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.security.Principal;
import java.time.Duration;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.WebApplicationType;

/** A protocol of lines over TCP, which is added through the public API alone. */
class OwnProtocolTest {

    private static Service service;

    static class Server implements CallerResolver {

        private static final ThreadLocal<Caller> CURRENT = new ThreadLocal<>();

        @Autowired
        RateLimiters limiters;

        @Autowired
        Handlers handlers;

        record Device(String address, Principal principal) implements Caller {}

        String onPacket(Device device, String packet) {
            try (Admission admission = limiters.admit(device, "packets")) {
                return handle(packet) + ", " + admission.decision().remaining() + " left";
            } catch (RateLimitExceededException refused) {
                return "retry after " + refused.decision().retryAfter().orElse(Duration.ofSeconds(1));
            }
        }

        private String handle(String packet) {
            return handlers.echo(packet);
        }

        /** The first line is the device's name. */
        void serve(Socket connection) throws IOException {
            BufferedReader lines =
                    new BufferedReader(new InputStreamReader(connection.getInputStream(), StandardCharsets.UTF_8));
            String name = lines.readLine();
            Device device =
                    new Device(connection.getInetAddress().getHostAddress() + ":" + connection.getPort(), () -> name);
            CURRENT.set(device);
            try {
                connection
                        .getOutputStream()
                        .write(onPacket(device, lines.readLine()).getBytes(StandardCharsets.UTF_8));
            } finally {
                CURRENT.remove();
            }
        }

        @Override
        public Caller currentCaller() {
            return CURRENT.get();
        }
    }

    static class Handlers {

        @RateLimited(name = "echo", rate = "9/1m", key = "caller.name")
        String echo(String packet) {
            return packet;
        }
    }

    @BeforeAll
    static void start() {
        service = new Service(WebApplicationType.NONE, Set.of(), Server.class, Handlers.class)
                .withRecipe("a-protocol-of-your-own")
                .start();
    }

    @AfterAll
    static void stop() {
        service.close();
    }

    private static String send(int node, String lines) throws IOException {
        try (ServerSocket port = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket client = new Socket(port.getInetAddress(), port.getLocalPort())) {
            client.getOutputStream().write(lines.getBytes(StandardCharsets.UTF_8));
            try (Socket connection = port.accept()) {
                service.bean(node, Server.class).serve(connection);
            }
            return new String(client.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    @Test
    void namedLimitsAndAnnotationsBothSeeTheCaller() throws IOException {
        assertThat(send(0, "lamp\non\n")).isEqualTo("on, 1 left");
        assertThat(send(1, "lamp\noff\n")).isEqualTo("off, 0 left");
        assertThat(send(0, "door\nopen\n")).isEqualTo("retry after PT30S");

        service.awaitUsed("packets", "127.0.0.1", 2);
        service.awaitUsed("echo", "lamp", 2);
    }
}
