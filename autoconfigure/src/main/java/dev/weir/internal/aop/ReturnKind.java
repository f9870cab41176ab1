package dev.weir.internal.aop;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** How a method delivers its result. Reactor is always present, as Lettuce brings it. */
public enum ReturnKind {
    PLAIN,
    /** {@code CompletableFuture} or {@code CompletionStage}. */
    FUTURE,
    MONO,
    /** {@code Flux} or {@code Publisher}. */
    FLUX;

    static ReturnKind of(Class<?> type) {
        if (type == CompletableFuture.class || type == CompletionStage.class) {
            return FUTURE;
        }
        if (type == Mono.class) {
            return MONO;
        }
        return type == Flux.class || type == Publisher.class ? FLUX : PLAIN;
    }
}
