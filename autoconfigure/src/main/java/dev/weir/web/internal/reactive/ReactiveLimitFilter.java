package dev.weir.web.internal.reactive;

import dev.weir.Caller;
import dev.weir.internal.expression.Expr;
import dev.weir.limit.internal.decision.Refusal;
import dev.weir.web.internal.Checkpoint;
import dev.weir.web.internal.HttpSupport;
import dev.weir.web.internal.caller.Handshake;
import dev.weir.web.internal.caller.HttpCaller;
import java.security.Principal;
import java.util.concurrent.CancellationException;
import org.springframework.core.Ordered;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/**
 * Puts the caller in the subscriber's context, applies path rules and answers refusals. One runs ahead of Spring
 * Security and sees the response end, and one behind it.
 */
public record ReactiveLimitFilter(
        Checkpoint stage, HttpSupport http, ReactiveCors cors, ReactiveRefusalAdapter refusals)
        implements WebFilter, Ordered {

    /** Spring Security's place among web filters. */
    private static final int SECURITY_ORDER = -100;

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        ReactiveReply reply = ReactiveReply.of(exchange, http);
        Mono<Void> handled = identify(exchange, reply)
                .flatMap(caller -> admitAndPassOn(exchange, chain, reply, caller))
                .onErrorResume(failure -> {
                    Refusal refusal = Refusal.of(failure);
                    return refusal == null || exchange.getResponse().isCommitted()
                            ? Mono.error(failure)
                            : cors.apply(exchange)
                                    .then(Mono.defer(() ->
                                            refusals.answer(exchange, refusal, () -> reply.refuse(refusal, exchange))));
                });
        return isOutermost()
                ? Mono.usingWhen(
                        Mono.just(reply),
                        same -> handled,
                        same -> reply.endAfterFilters(exchange),
                        ReactiveReply::endEarly,
                        same -> reply.endEarly(new CancellationException()))
                : handled;
    }

    /** The principal is fetched only if an expression needs it, as that can load a session. */
    private Mono<HttpCaller> identify(ServerWebExchange exchange, ReactiveReply reply) {
        HttpCaller anonymous = reply.caller(exchange, null);
        return isOutermost() || !http.services().expressions().isUsed(Expr.Input.CALLER_IDENTITY)
                ? Mono.just(anonymous)
                : exchange.<Principal>getPrincipal()
                        .map(principal -> reply.caller(exchange, principal))
                        .defaultIfEmpty(anonymous);
    }

    private Mono<Void> admitAndPassOn(
            ServerWebExchange exchange, WebFilterChain chain, ReactiveReply reply, HttpCaller caller) {
        Mono<Void> passedOn = Mono.defer(
                        () -> reply.admit(stage, "", exchange, http.callers().withoutIdentity(caller)))
                .then(Mono.defer(() -> chain.filter(exchange)))
                .contextWrite(context -> context.put(Caller.class, caller));
        if (isOutermost() || !ReactiveReply.isUpgrade(exchange)) {
            return passedOn;
        }
        ServerHttpRequest request = exchange.getRequest();
        return passedOn.contextWrite(Context.of(
                Handshake.KEY,
                new Handshake(
                        caller, request.getHeaders(), request.getQueryParams().toSingleValueMap())));
    }

    private boolean isOutermost() {
        return stage == Checkpoint.BEFORE_SECURITY;
    }

    @Override
    public int getOrder() {
        return isOutermost() ? SECURITY_ORDER - 1 : SECURITY_ORDER + 1;
    }
}
