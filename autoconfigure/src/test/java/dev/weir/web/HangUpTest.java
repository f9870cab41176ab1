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
import java.util.stream.IntStream;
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

    @Test
    @Timeout(120)
    void noPermitIsHeldAfterwards() throws Exception {
        try (WebServer server = new WebServer(WebServer.unsecured(WebApplicationType.SERVLET, Streams.class)
                .properties(
                        "spring.mvc.async.request-timeout=-1",
                        "logging.level.org.apache=off",
                        "logging.level.org.springframework.web=off")
                .run())) {
            int port = URI.create(server.url("/")).getPort();
            List<String> paths = List.of("/emitter", "/emitter", "/body", "/flux");
            ExecutorService clients = Executors.newFixedThreadPool(16);
            List<Callable<Integer>> requests = IntStream.range(0, CLIENTS)
                    .<Callable<Integer>>mapToObj(i -> () -> hangUp(port, paths.get(i % paths.size())))
                    .toList();

            for (Future<Integer> firstByte : clients.invokeAll(requests)) {
                assertThat(firstByte.get()).isIn((int) 'H', -1);
            }
            clients.shutdown();

            RateLimiter streams = server.context().getBean(RateLimiters.class).get("streams");
            await().atMost(Duration.ofSeconds(30))
                    .untilAsserted(
                            () -> assertThat(streams.peek(null).remaining()).isEqualTo(BOUND));
        }
    }

    private static int hangUp(int port, String path) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.setSoLinger(true, 0);
            socket.getOutputStream()
                    .write(("GET " + path + " HTTP/1.1\r\nHost: shop\r\n\r\n").getBytes(StandardCharsets.US_ASCII));
            return socket.getInputStream().read();
        }
    }
}
