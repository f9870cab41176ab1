package dev.weir.protocols;

import io.netty.handler.codec.http.QueryStringDecoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.reactivestreams.Publisher;
import org.springframework.web.util.UriUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;
import reactor.netty.resources.LoopResources;

/**
 * A vendor, or the service behind a gateway. A request's query says how it is answered: {@code status}, and any other
 * parameter as a header. {@code /socket} echoes, and {@code /endless} sends events without end.
 */
final class Backend implements AutoCloseable {

    /** It is long, as Gateway on Spring MVC passes nothing on until it has filled its buffer. */
    private static final String EVENT = "data:" + "ok".repeat(10_000) + "\n\n";

    final AtomicInteger requests = new AtomicInteger();
    volatile boolean endsStreams;
    private final LoopResources loops = LoopResources.create("backend", 1, true);
    private final DisposableServer server = HttpServer.create()
            .host("127.0.0.1")
            .runOn(loops)
            .handle(this::answer)
            .bindNow();

    private Publisher<Void> answer(HttpServerRequest request, HttpServerResponse response) {
        requests.incrementAndGet();
        QueryStringDecoder url = new QueryStringDecoder(request.uri());
        if (url.path().endsWith("/socket")) {
            return response.sendWebsocket(
                    (in, out) -> out.sendString(in.receive().asString()));
        }
        url.parameters().forEach((name, values) -> {
            if (name.equals("status")) {
                response.status(Integer.parseInt(values.get(0)));
            } else {
                response.header(name, values.get(0));
            }
        });
        if (url.path().endsWith("/endless")) {
            return response.header("Content-Type", "text/event-stream")
                    .sendString(Flux.interval(Duration.ofMillis(20))
                            .takeWhile(tick -> !endsStreams)
                            .map(tick -> EVENT));
        }
        return response.sendString(Mono.just("ok"));
    }

    /** Takes names and values in turn. */
    static String query(String... parameters) {
        return IntStream.range(0, parameters.length / 2)
                .mapToObj(i -> parameters[2 * i] + "=" + UriUtils.encode(parameters[2 * i + 1], StandardCharsets.UTF_8))
                .collect(Collectors.joining("&", "?", ""));
    }

    String origin() {
        return "http://127.0.0.1:" + server.port();
    }

    @Override
    public void close() {
        server.disposeNow();
        loops.dispose();
    }
}
