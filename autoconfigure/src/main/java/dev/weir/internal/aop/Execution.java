package dev.weir.internal.aop;

import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Result;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.util.function.SingletonSupplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** One call of an advised method or, for a reactive type, one subscription. It runs the method on any thread. */
@SuppressWarnings("FutureReturnValueIgnored") // Futures.cancelling returns its argument.
public final class Execution {

    /** Code with the method's return type: the method itself, or a fallback. */
    public interface Body {
        @Nullable
        Object run() throws Throwable;
    }

    /** Never completes. It is cancelled when the caller cancels. */
    final CompletableFuture<?> cancellation = new CompletableFuture<>();

    /** A stream's elements, once its method runs. They go straight to the subscriber, without the stream's error. */
    final CompletableFuture<Flux<Object>> elements = new CompletableFuture<>();

    private final MethodInvocation invocation;
    private final ReturnKind kind;
    private final Call call;
    private final SingletonSupplier<Executor> executor;
    private final ContextView context;

    Execution(
            MethodInvocation invocation, ReturnKind kind, Call call, Supplier<Executor> executor, ContextView context) {
        this.invocation = invocation;
        this.kind = kind;
        this.call = call;
        this.executor = SingletonSupplier.of(executor);
        this.context = context;
    }

    /** A plain method's call, which needs no executor and has no Reactor context. */
    public static Execution plain(MethodInvocation invocation, ReturnKind kind, Call call) {
        return new Execution(invocation, kind, call, () -> Runnable::run, Context.empty());
    }

    public MethodInvocation invocation() {
        return invocation;
    }

    public Call call() {
        return call;
    }

    /** Where the call carries on after a wait. First ask for it on the calling thread, whose context it captures. */
    public Executor executor() {
        return executor.obtain();
    }

    void cancel() {
        cancellation.cancel(false);
    }

    /** Returns the future, which is now cancelled when the call is. */
    public <T extends @Nullable Object> CompletableFuture<T> cancellable(CompletableFuture<T> future) {
        Futures.cancelling(cancellation, future);
        return future;
    }

    /** Whether this subscription was made inside a run with that marker. */
    public boolean isInside(Object marker) {
        return context.hasKey(marker);
    }

    public @Nullable Object invoke() throws Throwable {
        return invoke(call.arguments().clone());
    }

    /** Calls the method on this thread. AspectJ advice further in needs the invocation in its thread-local. */
    public @Nullable Object invoke(@Nullable Object[] arguments) throws Throwable {
        return ExposeInvocationInterceptor.INSTANCE.invoke(
                ((ProxyMethodInvocation) invocation).invocableClone(arguments));
    }

    public CompletableFuture<Result<Object>> proceed() {
        return run(this::invoke, null);
    }

    /**
     * Runs the body with this thread's thread-locals, and waits without blocking for what it returns.
     *
     * @param marker what {@link #isInside} finds in the subscriptions that a single-valued body makes
     * @return a future that never fails, as an error or a cancellation is in its result. A stream's is its last element
     */
    public CompletableFuture<Result<Object>> run(Body body, @Nullable Object marker) {
        if (cancellation.isCancelled()) {
            return Result.failed(new CancellationException()).toFuture();
        }
        if (kind.adapter() != null) {
            return subscribe(publisher(body), marker);
        }
        try {
            Object returned = body.run();
            if (kind.isFuture() && returned instanceof CompletionStage<?> stage) {
                return cancellable(stage.toCompletableFuture())
                        .handle((value, error) -> new Result<>(value, error == null ? null : Futures.cause(error)));
            }
            if (kind.waitsForFuture() && returned instanceof Future<?> future) {
                await(future);
            }
            return Result.of(returned).toFuture();
        } catch (Throwable thrown) {
            return Result.failed(thrown).toFuture();
        }
    }

    /** As {@link #run}, but a reactive body runs inside the subscription, with the thread-locals that Reactor propagates. */
    public CompletableFuture<Result<Object>> runInSubscription(Body body) {
        if (kind.adapter() == null || cancellation.isCancelled()) {
            return run(body, null);
        }
        return subscribe(
                kind.isStream() ? Flux.defer(() -> publisher(body)) : Mono.defer(() -> Mono.from(publisher(body))),
                null);
    }

    private CompletableFuture<Result<Object>> subscribe(Publisher<Object> publisher, @Nullable Object marker) {
        if (!kind.isStream()) {
            ContextView marked = marker == null ? context : Context.of(context).put(marker, true);
            return cancellable(Mono.from(publisher).contextWrite(marked).toFuture())
                    .handle(Result::new);
        }
        CompletableFuture<@Nullable Object> end = new CompletableFuture<>();
        AtomicReference<@Nullable Object> last = new AtomicReference<>();
        elements.complete(Flux.from(publisher)
                .doOnNext(last::set)
                .doOnComplete(() -> end.complete(last.get()))
                .doOnError(end::completeExceptionally)
                .onErrorComplete());
        return cancellable(end).handle(Result::new);
    }

    private Publisher<Object> publisher(Body body) {
        try {
            Object returned = body.run();
            return returned == null
                    ? Mono.empty()
                    : Objects.requireNonNull(kind.adapter()).toPublisher(returned);
        } catch (Throwable thrown) {
            return Mono.error(thrown);
        }
    }

    private static void await(Future<?> future) throws InterruptedException {
        try {
            future.get();
        } catch (ExecutionException | CancellationException ended) {
            // The caller finds that in the future.
        }
    }
}
