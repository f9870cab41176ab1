package dev.weir.web.internal;

import dev.weir.internal.aop.Caller;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.engine.Admissions;
import java.security.Principal;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.springframework.core.Ordered;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.cors.reactive.CorsUtils;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Puts the caller in the subscriber's context, applies path rules and answers refusals. One runs ahead of Spring
 * Security, and one behind it.
 *
 * @param needsName whether to fetch the name of the caller, which can load a session
 */
public record ReactiveLimitFilter(
        PathRules rules, Admissions admissions, ReactiveRefusalAdapter refusals, BooleanSupplier needsName, int order)
        implements WebFilter, Ordered {

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        ReactiveCaller anonymous = new ReactiveCaller(exchange, null);
        Mono<ReactiveCaller> identified = needsName.getAsBoolean()
                ? exchange.<Principal>getPrincipal()
                        .map(principal -> new ReactiveCaller(exchange, principal.getName()))
                        .defaultIfEmpty(anonymous)
                : Mono.just(anonymous);
        return identified
                .flatMap(caller -> applyRules(exchange.getRequest(), caller)
                        .then(Mono.defer(() -> chain.filter(exchange)))
                        .contextWrite(context -> context.put(Caller.class, caller)))
                .onErrorResume(failure -> {
                    Refusal refusal = Refusal.of(failure);
                    return refusal == null || exchange.getResponse().isCommitted()
                            ? Mono.error(failure)
                            : refusals.answer(exchange, refusal, () -> anonymous.refuse(refusal));
                });
    }

    private Mono<Void> applyRules(ServerHttpRequest request, ReactiveCaller caller) {
        if (rules.isEmpty() || CorsUtils.isPreFlightRequest(request)) {
            return Mono.empty();
        }
        List<PermitRequest> requests =
                rules.requests(request.getMethod().name(), request.getPath().pathWithinApplication(), caller);
        if (requests.isEmpty()) {
            return Mono.empty();
        }
        return Mono.fromFuture(admissions.admit(requests))
                .publishOn(Schedulers.parallel())
                .doOnNext(caller::receive)
                .flatMap(decision -> decision.allowed() ? Mono.empty() : Mono.error(decision.toException()));
    }

    @Override
    public int getOrder() {
        return order;
    }
}
