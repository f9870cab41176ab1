package dev.weir.web.internal.reactive;

import dev.weir.internal.aop.Caller;
import dev.weir.internal.expression.Expr;
import dev.weir.internal.expression.Expressions;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.model.LimitSettings.SecurityStage;
import dev.weir.web.internal.HttpSupport;
import dev.weir.web.internal.PathCall;
import dev.weir.web.internal.PathRules;
import dev.weir.web.internal.Refusal;
import dev.weir.web.internal.caller.HttpCaller;
import java.security.Principal;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.springframework.core.Ordered;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.cors.reactive.CorsUtils;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Puts the caller in the subscriber's context, applies path rules and answers refusals. One runs ahead of Spring
 * Security and sees the response end, and one behind it.
 */
public final class ReactiveLimitFilter implements WebFilter, Ordered {

    /** Spring Security's place among web filters. */
    private static final int SECURITY_ORDER = -100;

    private final PathRules rules;
    private final boolean outermost;
    private final HttpSupport http;
    private final ReactiveCors cors;
    private final ReactiveRefusalAdapter refusals;
    private final Expressions expressions;

    public ReactiveLimitFilter(
            PathRules all,
            SecurityStage stage,
            HttpSupport http,
            ReactiveCors cors,
            ReactiveRefusalAdapter refusals,
            Expressions expressions) {
        this.rules = all.at(stage);
        this.outermost = stage == SecurityStage.BEFORE_SECURITY;
        this.http = http;
        this.cors = cors;
        this.refusals = refusals;
        this.expressions = expressions;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        ReactiveReply reply = ReactiveReply.of(exchange, http);
        Mono<Void> handled = identify(exchange, reply)
                .flatMap(caller -> applyRules(exchange, caller)
                        .then(Mono.defer(() -> chain.filter(exchange)))
                        .contextWrite(context -> context.put(Caller.class, caller)))
                .onErrorResume(failure -> {
                    Refusal refusal = Refusal.of(failure);
                    return refusal == null || exchange.getResponse().isCommitted()
                            ? Mono.error(failure)
                            : cors.apply(exchange)
                                    .then(Mono.defer(() ->
                                            refusals.answer(exchange, refusal, () -> reply.refuse(refusal, exchange))));
                });
        return outermost
                ? Mono.usingWhen(Mono.just(reply), same -> handled, same -> ReactiveReply.after(reply.end()))
                : handled;
    }

    /** The principal is fetched only if an expression needs it, as that can load a session. */
    private Mono<HttpCaller> identify(ServerWebExchange exchange, ReactiveReply reply) {
        HttpCaller anonymous = reply.caller(exchange, null);
        return outermost || !expressions.isUsed(Expr.Input.CALLER_IDENTITY)
                ? Mono.just(anonymous)
                : exchange.<Principal>getPrincipal()
                        .map(principal -> reply.caller(exchange, principal))
                        .defaultIfEmpty(anonymous);
    }

    private Mono<Void> applyRules(ServerWebExchange exchange, HttpCaller caller) {
        PathCall call =
                rules.isEmpty() || CorsUtils.isPreFlightRequest(exchange.getRequest()) ? null : rules.match(caller);
        if (call == null) {
            return Mono.empty();
        }
        return Mono.fromFuture(call.admit()).publishOn(Schedulers.parallel()).flatMap(decision -> {
            CompletableFuture<?> reported = call.report(decision);
            if (!decision.allowed()) {
                return ReactiveReply.after(reported).then(Mono.error(decision.toException()));
            }
            if (call.settles()) {
                settleAtCommit(call, decision, exchange.getResponse());
            }
            return Mono.empty();
        });
    }

    /** An error gets its status outside all filters, so that is known only when the response is committed. */
    private static void settleAtCommit(PathCall call, CallDecision decision, ServerHttpResponse response) {
        response.beforeCommit(() -> Mono.defer(() -> ReactiveReply.after(call.settle(
                decision,
                Objects.requireNonNullElse(response.getStatusCode(), HttpStatus.OK)
                        .value(),
                response.getHeaders().toSingleValueMap().keySet(),
                response.getHeaders()::getFirst))));
    }

    @Override
    public int getOrder() {
        return outermost ? SECURITY_ORDER - 1 : SECURITY_ORDER + 1;
    }
}
