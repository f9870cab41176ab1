package dev.weir.protocols;

import static org.assertj.core.api.Assertions.catchThrowable;

import dev.weir.limit.RateLimited;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;

class StreamsOnMvcTest extends StreamsContract {

    StreamsOnMvcTest() {
        super(WebApplicationType.SERVLET, Emitters.class);
    }

    private static final BlockingQueue<SseEmitter> EMITTERS = new LinkedBlockingQueue<>();

    @RestController
    static class Emitters {

        @GetMapping("/objects")
        @RateLimited(name = "tokens", key = "caller.ip", cost = "200", itemCost = "#item.tokens")
        ResponseEntity<SseEmitter> objects() throws IOException {
            SseEmitter emitter = open();
            emitter.send(new Chunk(0));
            return ResponseEntity.ok(emitter);
        }

        @GetMapping("/text")
        @RateLimited(name = "tokens", key = "caller.ip", cost = "200", itemCost = "#item.length()")
        SseEmitter text() {
            return open();
        }

        @GetMapping("/metered")
        @RateLimited(name = "tokens", key = "caller.ip", cost = "200", finalCost = "#error == null ? @usage.get() : 1")
        SseEmitter metered() {
            return open();
        }

        @GetMapping("/written")
        @RateLimited(name = "tokens", key = "caller.ip", cost = "200", finalCost = "#error == null ? 500 : 0")
        void written(HttpServletResponse response) throws IOException {
            while (true) {
                response.getOutputStream().println("token");
                response.flushBuffer();
            }
        }

        @Bean
        static AtomicInteger usage() {
            return new AtomicInteger();
        }

        private static SseEmitter open() {
            SseEmitter emitter = new SseEmitter();
            EMITTERS.add(emitter);
            return emitter;
        }
    }

    @ParameterizedTest
    @CsvSource({
        "/objects, completes, 2000",
        "/objects, fails, 2000",
        "/objects, is left, 2000",
        "/text, completes, 2000",
        "/metered, completes, 2000",
        "/metered, fails, 1",
        "/metered, is left, 2000"
    })
    void anEmitterIsSettledWhenItsResponseEnds(String path, String end, long charged) throws Exception {
        AtomicInteger usage = service.node(0).getBean("usage", AtomicInteger.class);
        usage.set(0);
        SseEmitter emitter;
        try (Download download = open(0, path)) {
            emitter = EMITTERS.take();
            for (int i = 0; i < 2; i++) {
                emitter.send(SseEmitter.event()
                        .name("chunk")
                        .id("#" + i)
                        .data(path.equals("/text") ? "x\nyz".repeat(250) : new Chunk(1000)));
                usage.addAndGet(1000);
                download.readUntil("#" + i);
            }
            service.awaitUsed("tokens", client, 200);
            if (end.equals("completes")) {
                if (path.equals("/objects")) {
                    emitter.send("[DONE]");
                }
                emitter.complete();
            } else if (end.equals("fails")) {
                emitter.completeWithError(new IllegalStateException("The model failed"));
            }
            if (!end.equals("is left")) {
                service.awaitUsed("tokens", client, charged);
            }
        }

        Service.await()
                .until(() ->
                        catchThrowable(() -> emitter.send(SseEmitter.event().comment("Still there?"))) != null);
        service.awaitUsed("tokens", client, charged);
    }

    @Test
    void aHandlerThatFailsBecauseItsClientHasLeftIsNotRefunded() throws IOException {
        try (Download download = open(0, "/written")) {
            download.readUntil("token");
        }

        service.awaitUsed("tokens", client, 500);
    }
}
