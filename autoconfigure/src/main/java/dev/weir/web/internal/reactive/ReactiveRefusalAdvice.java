package dev.weir.web.internal.reactive;

import dev.weir.limit.RateLimitExceededException;
import dev.weir.limit.RateLimiterUnavailableException;
import dev.weir.web.internal.ApplicationHandlers;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.Ordered;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.bind.annotation.ExceptionHandler;
import reactor.core.publisher.Mono;

/**
 * Covers what {@link ReactiveRefusalAdapter} cannot see: a refusal that a blocking WebFlux controller throws. It goes
 * ahead of the application's advice, unless that has a handler for refusals.
 */
@ControllerAdvice
public record ReactiveRefusalAdvice(ListableBeanFactory beans) implements Ordered {

    /** Passes the refusal on to {@link ReactiveLimitFilter}. */
    @ExceptionHandler({RateLimitExceededException.class, RateLimiterUnavailableException.class})
    @SuppressWarnings("DoNotCallSuggester") // Throwing is how a handler declines.
    Mono<Void> passOn(Exception failure) throws Exception {
        throw failure;
    }

    @Override
    public int getOrder() {
        return ApplicationHandlers.orderOfAdvice(beans, ExceptionHandler.class);
    }
}
