package dev.weir.web.internal.reactive;

import dev.weir.Caller;
import dev.weir.internal.async.Threads;
import dev.weir.internal.caller.CallerView;
import dev.weir.limit.internal.admission.DefaultAdmission;
import dev.weir.limit.internal.decision.Refusal;
import dev.weir.web.internal.Checkpoint;
import dev.weir.web.internal.HttpReply;
import dev.weir.web.internal.HttpSupport;
import dev.weir.web.internal.PathRules;
import dev.weir.web.internal.RefusalResponse;
import dev.weir.web.internal.caller.HttpCaller;
import java.security.Principal;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.cors.reactive.CorsUtils;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/** What limits add to one WebFlux response. */
public final class ReactiveReply extends HttpReply {

    private final HttpSupport http;

    private ReactiveReply(ServerHttpResponse response, HttpSupport http) {
        super(http);
        this.http = http;
        response.beforeCommit(() -> Mono.fromRunnable(
                () -> headers().write(response.getHeaders()::set, response.getHeaders()::getOrEmpty)));
    }

    public static ReactiveReply of(ServerWebExchange exchange, HttpSupport http) {
        return (ReactiveReply) exchange.getAttributes()
                .computeIfAbsent(ATTRIBUTE, name -> new ReactiveReply(exchange.getResponse(), http));
    }

    /**
     * Waits for a step in Redis, and continues on one of Reactor's threads. The step is not cancelled if the caller
     * leaves.
     */
    public static Mono<Void> after(CompletableFuture<?> step) {
        return step.isDone() ? Mono.empty() : Mono.fromFuture(step, true).then().publishOn(Schedulers.parallel());
    }

    public HttpCaller caller(ServerWebExchange exchange, @Nullable Principal principal) {
        return new ReactiveCaller(exchange, http.proxies(), principal, this);
    }

    /** Lets the request in under those of the rules that it matches, or fails with the refusal. */
    public Mono<Void> admit(Checkpoint checkpoint, String route, ServerWebExchange exchange, CallerView anonymous) {
        ServerHttpRequest request = exchange.getRequest();
        if (!http.rules().anyAt(checkpoint) || CorsUtils.isPreFlightRequest(request)) {
            return Mono.empty();
        }
        PathRules.Matches matches = http.rules()
                .match(
                        checkpoint,
                        route,
                        request.getMethod().name(),
                        request.getPath().pathWithinApplication());
        if (matches.isEmpty()) {
            return Mono.empty();
        }
        Executor eventLoop = Threads.thisEventLoop();
        return Mono.deferContextual(context -> (matches.useIdentity()
                                ? identify(context, anonymous)
                                : Mono.just(anonymous))
                        // A refusal comes as a value, as to fail a future would cost a stack trace.
                        .flatMap(caller -> Mono.fromFuture(
                                http.limits().admit(matches.calls(caller, context), eventLoop, answer -> answer))))
                .flatMap(admission -> {
                    if (!admission.decision().allowed()) {
                        return Mono.error(admission.decision().toException());
                    }
                    if (matches.haveFinalCost()) {
                        settleAtCommit(admission, exchange.getResponse());
                    }
                    return Mono.empty();
                });
    }

    /**
     * Adds the user: the request's own principal, which the web filter has put in the context, and Spring Security's.
     */
    private Mono<CallerView> identify(ContextView context, CallerView anonymous) {
        return http.callers()
                .identify(
                        context,
                        context.<Caller>getOrEmpty(Caller.class)
                                .map(Caller::principal)
                                .map(anonymous::with)
                                .orElse(anonymous));
    }

    /** An error gets its status outside all filters, so that is known only when the response is committed. */
    private static void settleAtCommit(DefaultAdmission admission, ServerHttpResponse response) {
        response.beforeCommit(() -> Mono.defer(() -> {
            HttpStatusCode status = Objects.requireNonNullElse(response.getStatusCode(), HttpStatus.OK);
            return after(admission.finish(response(status, response.getHeaders()), null));
        }));
    }

    /** Ends the reply, unless the response has become a WebSocket. It then ends when that closes. */
    @SuppressWarnings("FutureReturnValueIgnored") // Nothing is left to wait for the end of a closed socket.
    Mono<Void> endAfterFilters(ServerWebExchange exchange) {
        boolean open = ReactiveCaller.HAS_NETTY
                && isUpgrade(exchange)
                && NettyWebSockets.whenClosed(exchange.getResponse(), this::end);
        return open ? Mono.empty() : after(end());
    }

    Mono<Void> endEarly(Throwable reason) {
        fail(reason);
        return after(end());
    }

    static boolean isUpgrade(ServerWebExchange exchange) {
        return "websocket".equalsIgnoreCase(exchange.getRequest().getHeaders().getUpgrade());
    }

    /** For a browser it fails with the status, which WebFlux answers with the application's error page. */
    Mono<Void> refuse(Refusal refusal, ServerWebExchange exchange) {
        RefusalResponse answer = new RefusalResponse(refusal);
        ServerHttpResponse response = exchange.getResponse();
        response.setStatusCode(answer.status());
        answer.writeHeaders(headers(), response.getHeaders()::set, response.getHeaders()::getOrEmpty);
        if (RefusalResponse.prefersHtml(exchange.getRequest().getHeaders().getOrEmpty(HttpHeaders.ACCEPT))) {
            return Mono.error(new ResponseStatusException(answer.status()));
        }
        response.getHeaders().setContentType(MediaType.APPLICATION_PROBLEM_JSON);
        return response.writeWith(
                Mono.fromSupplier(() -> response.bufferFactory().wrap(answer.body())));
    }
}
