package dev.weir.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weir.internal.async.Threads;
import dev.weir.limit.RateLimited;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.WebApplicationType;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;
import reactor.core.publisher.Flux;

/** Clients hang up on streamed responses. Now and then Tomcat tells no listener that such a response has ended. */
class HangUpTest {

    private static final int CLIENTS = 2_000;
    private static final int BOUND = 10_000;
    private static final ScheduledExecutorService TICKS =
            Executors.newScheduledThreadPool(2, Threads.daemons("ticks-"));

    @RestController
    @RateLimited(name = "streams", concurrent = "" + BOUND)
    static class Streams {
        @GetMapping("/emitter")
        SseEmitter emitter() {
            SseEmitter emitter = new SseEmitter(0L);
            // The first send that fails ends the task.
            Future<?> unused = TICKS.scheduleWithFixedDelay(() -> send(emitter), 0, 2, TimeUnit.MILLISECONDS);
            return emitter;
        }

        private static void send(SseEmitter emitter) {
            try {
                emitter.send("tick");
            } catch (IOException gone) {
                throw new UncheckedIOException(gone);
            }
        }

        @GetMapping("/body")
        StreamingResponseBody body() {
            return output -> {
                while (true) {
                    output.write(new byte[16 * 1024]);
                    output.flush();
                }
            };
        }

        @GetMapping(path = "/flux", produces = MediaType.TEXT_EVENT_STREAM_VALUE)
        Flux<Long> flux() {
            return Flux.interval(Duration.ZERO, Duration.ofMillis(2)).onBackpressureDrop();
        }
    }

    /** An emitter whose response never began takes ticks for ever. */
    @AfterAll
    static void stopTicks() {
        TICKS.shutdownNow();
    }

    @Test
    @Timeout(120)
    void noPermitIsHeldAfterwards() throws Exception {
        try (WebServer server = new WebServer(WebServer.unsecured(WebApplicationType.SERVLET, Streams.class)
                .properties(
                        "server.max-http-request-header-size=8KB",
                        "spring.mvc.async.request-timeout=-1",
                        "logging.level.org.apache=off",
                        "logging.level.org.springframework.web=off")
                .run())) {
            int port = URI.create(server.url("/")).getPort();
            List<String> paths = List.of("/emitter", "/emitter", "/body", "/flux");
            server.open("/flux").body().close();
            ExecutorService clients = Executors.newFixedThreadPool(32);
            List<Callable<Object>> requests = IntStream.range(0, CLIENTS)
                    .mapToObj(i -> Executors.callable(() -> hangUp(port, paths.get(i % paths.size()), i % 20)))
                    .toList();

            for (Future<Object> request : clients.invokeAll(requests)) {
                request.get();
            }

            clients.shutdown();

            server.open("/flux").body().close(); // Tomcat has taken up the others by the time it answers this one.
            RateLimiter streams = server.context().getBean(RateLimiters.class).get("streams");
            await().atMost(Duration.ofSeconds(30))
                    .untilAsserted(
                            () -> assertThat(streams.peek(null).remaining()).isEqualTo(BOUND));
        }
    }

    /** Resets the connection. The pause spreads that over the steps in which Tomcat starts the response. */
    private static void hangUp(int port, String path, int pauseMillis) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.setSoLinger(true, 0);
            socket.getOutputStream()
                    .write(("GET " + path + " HTTP/1.1\r\nHost: shop\r\n\r\n").getBytes(StandardCharsets.US_ASCII));
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(pauseMillis));
        } catch (IOException ex) {
            throw new UncheckedIOException(ex);
        }
    }
}
