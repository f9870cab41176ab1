package dev.weir.web.internal.reactive;

import dev.weir.web.internal.HttpSupport;
import dev.weir.web.internal.Refusal;
import dev.weir.web.internal.Reply;
import dev.weir.web.internal.caller.HttpCaller;
import java.security.Principal;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** What limits add to one WebFlux response. */
final class ReactiveReply extends Reply {

    private static final String ATTRIBUTE = ReactiveReply.class.getName();

    private final HttpSupport http;

    private ReactiveReply(ServerHttpResponse response, HttpSupport http) {
        super(http);
        this.http = http;
        response.beforeCommit(() -> Mono.fromRunnable(
                () -> headers().write(response.getHeaders()::set, response.getHeaders()::getOrEmpty)));
    }

    static ReactiveReply of(ServerWebExchange exchange, HttpSupport http) {
        return (ReactiveReply) exchange.getAttributes()
                .computeIfAbsent(ATTRIBUTE, name -> new ReactiveReply(exchange.getResponse(), http));
    }

    /** Waits for a step in Redis, and carries on on one of Reactor's threads. The step goes on if the caller leaves. */
    static Mono<Void> after(CompletableFuture<?> step) {
        return step.isDone() ? Mono.empty() : Mono.fromFuture(step, true).then().publishOn(Schedulers.parallel());
    }

    HttpCaller caller(ServerWebExchange exchange, @Nullable Principal principal) {
        return new HttpCaller(new ReactiveRequestView(exchange, http.proxies(), principal), this, http.identities());
    }

    /** For a browser it fails with the status, which WebFlux answers with the application's error page. */
    Mono<Void> refuse(Refusal refusal, ServerWebExchange exchange) {
        ServerHttpResponse response = exchange.getResponse();
        response.setStatusCode(refusal.status());
        refusal.writeHeaders(headers(), response.getHeaders()::set, response.getHeaders()::getOrEmpty);
        if (Refusal.prefersHtml(exchange.getRequest().getHeaders().getOrEmpty(HttpHeaders.ACCEPT))) {
            return Mono.error(new ResponseStatusException(refusal.status()));
        }
        response.getHeaders().setContentType(MediaType.APPLICATION_PROBLEM_JSON);
        return response.writeWith(
                Mono.fromSupplier(() -> response.bufferFactory().wrap(refusal.body())));
    }
}
