package dev.weir.web.internal;

import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.Ordered;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.reactive.DispatchExceptionHandler;
import org.springframework.web.reactive.HandlerAdapter;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Stands in front of WebFlux's adapter for controllers, to lead a refused {@code Mono} or {@code Flux} past a catch-all
 * {@code @ExceptionHandler} and on to {@link ReactiveLimitFilter}.
 */
public final class ReactiveRefusalAdapter implements HandlerAdapter, Ordered {

    private final SingletonSupplier<List<? extends HandlerAdapter>> controllers;
    private final ApplicationHandlers handlers;

    public ReactiveRefusalAdapter(ObjectProvider<? extends HandlerAdapter> controllers, ApplicationHandlers handlers) {
        this.controllers =
                SingletonSupplier.of(() -> controllers.orderedStream().toList());
        this.handlers = handlers;
    }

    @Override
    public boolean supports(Object handler) {
        return controllers.obtain().size() == 1 && controllers.obtain().get(0).supports(handler);
    }

    @Override
    public Mono<HandlerResult> handle(ServerWebExchange exchange, Object handler) {
        return controllers.obtain().get(0).handle(exchange, handler).doOnNext(result -> {
            DispatchExceptionHandler usual = result.getExceptionHandler();
            if (usual != null) {
                result.setExceptionHandler((failed, failure) -> {
                    Refusal refusal = Refusal.of(failure);
                    return refusal == null || handlers.claim(refusal, handler)
                            ? usual.handleError(failed, failure)
                            : Mono.error(failure);
                });
            }
        });
    }

    @Override
    public int getOrder() {
        return Ordered.HIGHEST_PRECEDENCE;
    }
}
