package dev.weir.internal.aop;

import dev.weir.internal.kotlin.KotlinFunctions;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * How a method delivers its result: plainly, in a future, or in a reactive type that Spring can adapt.
 *
 * @param adapter converts a reactive type to and from a {@code Publisher}; null for a plain value or a future
 * @param mayBlock whether the call has a thread to itself, which it must not leave: a plain or an {@code @Async} method
 * @param waitsForFuture whether this is the plain {@code Future} of an {@code @Async} method. It has no callbacks, so
 *     the call's thread waits for it, and it counts as a plain value
 * @param suspends whether this is a suspending Kotlin function, whose last argument is its continuation
 */
public record ReturnKind(
        boolean isFuture,
        @Nullable ReactiveAdapter adapter,
        boolean mayBlock,
        boolean waitsForFuture,
        boolean suspends) {

    /** Asynchronous types that Spring has no adapter for, by name because their libraries are optional. */
    private static final Pattern NOT_ADAPTED = Pattern.compile(
            "org\\.springframework\\.web\\..*\\.(DeferredResult|WebAsyncTask|ResponseBodyEmitter|StreamingResponseBody)"
                    + "|(io\\.reactivex|rx)\\.(Completable|Single|Maybe|Observable|Flowable)"
                    + "|kotlinx\\.coroutines\\.(Job|flow\\.Flow)|(io\\.vertx\\.core|scala\\.concurrent)\\.Future");

    /** A subtype of an asynchronous type counts as plain, because an aspect could not make an instance of it. */
    static ReturnKind of(Class<?> type, boolean isAsync) {
        if (type == CompletableFuture.class || type == CompletionStage.class) {
            return new ReturnKind(true, null, isAsync, false, false);
        }
        ReactiveAdapter adapter = isFlow(type) && KotlinFunctions.HAS_REACTOR_ADAPTERS
                ? KotlinFlows.ADAPTER
                : ReactiveAdapterRegistry.getSharedInstance().getAdapter(type);
        return adapter != null && adapter.getReactiveType() == type
                ? new ReturnKind(false, adapter, false, false, false)
                : new ReturnKind(false, null, true, isAsync && type == Future.class, false);
    }

    /**
     * Inside Spring's proxy, a {@code suspend} function returns a {@code Mono}, or a {@code Flux} for a {@code Flow}.
     */
    static ReturnKind ofSuspending(Class<?> result) {
        ReactiveAdapter adapter =
                ReactiveAdapterRegistry.getSharedInstance().getAdapter(isFlow(result) ? Flux.class : Mono.class);
        return new ReturnKind(false, adapter, false, false, true);
    }

    static boolean isFlow(Class<?> type) {
        return type.getName().equals(KotlinFunctions.FLOW);
    }

    /** Whether a value of this type stands for work that may still be going on. */
    static boolean isAsynchronous(ResolvableType declared) {
        Class<?> type = declared.toClass();
        if (type == Optional.class || Hierarchy.names(type).anyMatch("org.springframework.http.HttpEntity"::equals)) {
            return declared.hasGenerics() && isAsynchronous(declared.getGeneric());
        }
        return Future.class.isAssignableFrom(type)
                || Callable.class.isAssignableFrom(type)
                || ReactiveAdapterRegistry.getSharedInstance().getAdapter(type) != null
                || Hierarchy.names(type).anyMatch(NOT_ADAPTED.asMatchPredicate());
    }

    /** Returns a call's arguments as its caller wrote them, without any continuation. */
    public @Nullable Object[] argumentsOf(MethodInvocation invocation) {
        @Nullable Object[] all = invocation.getArguments();
        return suspends ? Arrays.copyOf(all, all.length - 1) : all;
    }

    /** Returns a plain function's result as a {@code suspend} function of this kind has it inside the proxy. */
    public Publisher<?> asSuspended(@Nullable Object result) {
        ReactiveAdapter flows =
                isStream() ? ReactiveAdapterRegistry.getSharedInstance().getAdapter(null, result) : null;
        return flows != null ? Flux.from(flows.toPublisher(result)) : Mono.justOrEmpty(result);
    }

    public boolean isPlain() {
        return !isFuture && adapter == null;
    }

    /** Whether the subscriber's Reactor context reaches the aspect. A conversion to another library's type drops it. */
    public boolean hasReactorContext() {
        return adapter != null
                && (List.of(Mono.class, Flux.class, Publisher.class).contains(adapter.getReactiveType())
                        || isAdaptedFlow());
    }

    boolean isAdaptedFlow() {
        return adapter != null && isFlow(adapter.getReactiveType());
    }

    /** Whether the method gives any number of values, as a {@code Flux} does. */
    public boolean isStream() {
        return adapter != null && adapter.isMultiValue();
    }
}
