package dev.weir.web.internal.reactive;

import dev.weir.limit.internal.decision.Refusal;
import dev.weir.web.internal.ApplicationHandlers;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.reactive.DispatchExceptionHandler;
import org.springframework.web.reactive.HandlerAdapter;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.reactive.HandlerResultHandler;
import org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Wraps WebFlux's handler adapter, so that a refused {@code Mono} or {@code Flux} skips a catch-all {@code
 * @ExceptionHandler} and reaches {@link ReactiveLimitFilter}.
 */
public final class ReactiveRefusalAdapter implements HandlerAdapter, Ordered {

    private final SingletonSupplier<List<RequestMappingHandlerAdapter>> controllers;
    private final ObjectProvider<HandlerResultHandler> writers;
    private final ApplicationHandlers handlers;

    public ReactiveRefusalAdapter(ApplicationContext context) {
        this.controllers =
                SingletonSupplier.of(() -> context.getBeanProvider(RequestMappingHandlerAdapter.class).stream()
                        .toList());
        this.writers = context.getBeanProvider(HandlerResultHandler.class);
        this.handlers = new ApplicationHandlers(context);
    }

    /** Answers a refusal that has reached the filter: by the application's handler for it, or else as given. */
    Mono<Void> answer(ServerWebExchange exchange, Refusal refusal, Supplier<Mono<Void>> otherwise) {
        if (controllers.obtain().size() != 1 || !handlers.claim(refusal, null)) {
            return otherwise.get();
        }
        return controllers
                .obtain()
                .get(0)
                .handleError(exchange, refusal.exception())
                .flatMap(result -> writers.orderedStream()
                        .filter(writer -> writer.supports(result))
                        .findFirst()
                        .map(writer -> writer.handleResult(exchange, result))
                        .orElseGet(otherwise))
                .onErrorResume(refusal.exception()::equals, declined -> otherwise.get());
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
