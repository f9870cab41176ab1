package dev.weir.protocols;

import dev.weir.limit.RateLimited;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.util.ObjectUtils;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;

/** What a stream is charged, by how it ends. Each test is a client with an address of its own. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class StreamsContract {

    private static final AtomicInteger CLIENTS = new AtomicInteger();

    final Service service;
    String client;

    StreamsContract(WebApplicationType type, Class<?>... more) {
        service = new Service(type, Set.of(), ObjectUtils.addObjectToArray(more, Chat.class))
                .with("weir.http.trusted-proxies=127.0.0.1");
    }

    record Chunk(int tokens) {}

    /** Gives each call a stream that the test feeds. */
    static class Model {

        final BlockingQueue<Sinks.Many<Chunk>> answers = new LinkedBlockingQueue<>();

        Flux<Chunk> answer() {
            Sinks.Many<Chunk> answer = Sinks.many().unicast().onBackpressureBuffer();
            answers.add(answer);
            return answer.asFlux();
        }
    }

    @RestController
    static class Chat {

        private final Model model = new Model();

        Model model() {
            return model;
        }

        @GetMapping("/chat")
        @RateLimited(name = "tokens", rate = "100000/day", key = "caller.ip", cost = "200", itemCost = "#item.tokens")
        Flux<Chunk> chat() {
            return model.answer();
        }

        /** Here each element has the total so far. */
        @GetMapping("/total")
        @RateLimited(
                name = "tokens",
                key = "caller.ip",
                cost = "200",
                finalCost = "#error == null ? #result.tokens : 1")
        Flux<Chunk> total() {
            return model.answer();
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

    @BeforeEach
    void newClient() {
        client = "203.0.113." + CLIENTS.incrementAndGet();
    }

    Download open(int node, String path) throws IOException {
        return new Download(service.url(node, "http", path), "Accept: text/event-stream", "X-Forwarded-For: " + client);
    }

    private Sinks.Many<Chunk> feed(int node, Download download, int... tokens)
            throws IOException, InterruptedException {
        Sinks.Many<Chunk> answer =
                service.bean(node, Chat.class).model().answers.take();
        for (int count : tokens) {
            answer.tryEmitNext(new Chunk(count));
            download.readUntil(count + "}");
        }
        return answer;
    }

    @ParameterizedTest
    @CsvSource({"/chat, 2000, false", "/total, 1500, false", "/chat, 2000, true", "/total, 1, true"})
    void aStreamIsSettledWhenItEndsOrFails(String path, long charged, boolean fails) throws Exception {
        try (Download download = open(0, path)) {
            Sinks.Many<Chunk> answer = feed(0, download, 500, 1500);
            service.awaitUsed("tokens", client, 200);

            var unused = fails
                    ? answer.tryEmitError(new IllegalStateException("The model failed"))
                    : answer.tryEmitComplete();

            service.awaitUsed("tokens", client, charged);
        }
    }

    @ParameterizedTest
    @CsvSource({"/chat, 700, 4000, 4700", "/total, 700, 4700, 4700", "/chat, 20, 30, 50", "/chat, 0, 0, 200"})
    void hangingUpDoesNotDodgeTheQuota(String path, int first, int second, long charged) throws Exception {
        Sinks.Many<Chunk> answer;
        try (Download download = open(1, path)) {
            answer = feed(1, download, first, second);
        }

        // A servlet container may notice only when it writes. These elements leave the cost as it is.
        Service.await()
                .until(() -> answer.tryEmitNext(new Chunk(path.equals("/total") ? second : 0))
                        .isFailure());
        service.awaitUsed("tokens", client, charged);
    }
}
