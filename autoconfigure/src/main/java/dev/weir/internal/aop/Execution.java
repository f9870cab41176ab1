package dev.weir.internal.aop;

import dev.weir.internal.async.CallerThread;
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
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.util.ObjectUtils;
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

    /** The values that go straight to the subscriber, once the method runs. */
    final CompletableFuture<Flux<Object>> elements = new CompletableFuture<>();

    /**
     * Whether {@link #elements} also signals completion or an error. Otherwise that waits until the advice has ended.
     */
    volatile boolean endsByItself;

    private UnaryOperator<Flux<Object>> watcher = UnaryOperator.identity();

    private final MethodInvocation invocation;
    private final ReturnKind kind;
    private final boolean passesThrough;
    private final Call call;
    private final SingletonSupplier<Executor> executor;

    private final @Nullable CallCoroutine coroutine;

    Execution(
            MethodInvocation invocation,
            ReturnKind kind,
            boolean passesThrough,
            Call call,
            Supplier<Executor> executor) {
        this.invocation = invocation;
        this.kind = kind;
        this.passesThrough = passesThrough;
        this.call = call;

        CallCoroutine own = kind.suspends()
                ? CallCoroutine.ofContinuation(invocation.getArguments())
                : kind.isAdaptedFlow() ? CallCoroutine.ofCollector(call.context()) : null;
        this.coroutine = own;
        this.executor = SingletonSupplier.of(own == null ? executor : () -> own.carry(executor.get()));
    }

    /** A plain method's call, which needs no executor and has no Reactor context. */
    public static Execution plain(MethodInvocation invocation, ReturnKind kind, Call call) {
        return new Execution(invocation, kind, false, call, () -> Runnable::run);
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

    /**
     * Runs an advice's steps. A call that may block runs them all on this thread. Any other gets a future that
     * completes on the executor.
     */
    public CompletableFuture<Result<Object>> drive(
            Function<Supplier<Executor>, CompletableFuture<Result<Object>>> steps) {
        if (kind.mayBlock()) {
            return CallerThread.run(thread -> steps.apply(() -> thread)).toFuture();
        }
        CompletableFuture<Result<Object>> unwrapped = steps.apply(this::executor)
                .thenApply(result -> result.error() == null ? result : Result.failed(Futures.cause(result.error())));
        return Futures.handOver(unwrapped, this::executor);
    }

    void cancel() {
        cancellation.cancel(false);
    }

    /** Returns the future, which is now cancelled when the call is. */
    public <T extends @Nullable Object> CompletableFuture<T> cancellable(CompletableFuture<T> future) {
        Futures.cancelling(cancellation, future);
        return future;
    }

    /** The subscriber's Reactor context; empty for other return kinds. */
    public ContextView context() {
        return call.context();
    }

    /** The same call, to be made again on a thread of its own. The first caller cannot cancel it. */
    public Execution again(Executor thread) {
        return new Execution(invocation, kind, false, new Call(call.arguments(), null, call.context()), () -> thread);
    }

    /** Calls the method on this thread. AspectJ advice further in needs the invocation in its thread-local. */
    public @Nullable Object invoke(@Nullable Object[] arguments) throws Throwable {
        @Nullable
        Object[] all = coroutine != null && kind.suspends()
                ? ObjectUtils.addObjectToArray(arguments, coroutine.continuation())
                : arguments;
        return ExposeInvocationInterceptor.INSTANCE.invoke(((ProxyMethodInvocation) invocation).invocableClone(all));
    }

    public @Nullable Object invoke() throws Throwable {
        return invoke(call.arguments().clone());
    }

    /** Passes a reactive method's values through an operator. Call it before the method runs. */
    public void watchValues(UnaryOperator<Flux<Object>> operator) {
        watcher = operator;
    }

    /** Runs a step with the thread-locals of the caller's coroutine, if it has one. */
    public <T> T inCoroutineContext(Supplier<T> step) {
        return coroutine == null
                ? step.get()
                : Futures.join(CompletableFuture.supplyAsync(step, coroutine.carry(Runnable::run)));
    }

    public CompletableFuture<Result<Object>> proceed() {
        return run(this::invoke, Context.empty());
    }

    /** As {@link #run}, for an advice that passes values through and has nothing to do afterwards. */
    public CompletableFuture<Result<Object>> finishWith(Body body) {
        if (kind.adapter() == null) {
            return run(body, Context.empty());
        }
        endsByItself = true;
        elements.complete(deferred(body));
        return Result.of(null).toFuture();
    }

    /**
     * Runs the body, and waits without blocking for what it returns.
     *
     * @param more what is added to the context of the subscription to the body
     * @return a future that never fails, as an error or a cancellation is in its result. A stream's is its last element
     */
    public CompletableFuture<Result<Object>> run(Body body, ContextView more) {
        if (cancellation.isCancelled()) {
            return Result.failed(new CancellationException()).toFuture();
        }
        if (kind.adapter() != null) {
            // A limit defers the method into the subscription, where Reactor restores the subscriber's thread-locals. A
            // cache calls it now, while the caller's are still on this thread.
            Publisher<Object> values = passesThrough ? deferred(body) : publisher(body);
            return coroutine == null ? subscribe(values, more) : subscribe(coroutine, values, more);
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

    /** Unlike a subscription, a cancelled coroutine can be seen to stop, so the call ends only then. */
    private CompletableFuture<Result<Object>> subscribe(
            CallCoroutine running, Publisher<Object> values, ContextView more) {
        return subscribe(kind.suspends() ? values : Flux.from(values).contextWrite(running.forFlow()), more)
                .thenCompose(result -> cancellation.isCancelled()
                        ? running.stopped().thenApply(stopped -> result)
                        : result.toFuture());
    }

    private CompletableFuture<Result<Object>> subscribe(Publisher<Object> publisher, ContextView more) {
        if (!kind.isStream() && !passesThrough) {
            ContextView marked = Context.of(call.context()).putAll(more);
            return cancellable(Mono.from(publisher).contextWrite(marked).toFuture())
                    .handle(Result::new);
        }
        CompletableFuture<@Nullable Object> end = new CompletableFuture<>();
        AtomicReference<@Nullable Object> last = new AtomicReference<>();
        elements.complete(Flux.from(publisher)
                .contextWrite(more)
                .hide() // A fused operator would throw a fatal error again.
                .transform(watcher)
                .doOnNext(last::set)
                .doOnComplete(() -> end.complete(last.get()))
                .doOnError(end::completeExceptionally)
                .onErrorComplete());
        return cancellable(end).handle(Result::new);
    }

    /**
     * Runs the body for a subscriber. Reactor throws a fatal error, such as a {@code LinkageError}, in place of
     * signalling it. After a hand-over nothing would catch that, and the call would never end.
     */
    private Flux<Object> deferred(Body body) {
        Flux<Object> values = Flux.defer(() -> publisher(body));
        return Flux.from(subscriber -> {
            try {
                values.subscribe(subscriber);
            } catch (Throwable fatal) {
                subscriber.onError(fatal);
            }
        });
    }

    /**
     * Calls the body, and adapts what it returns. {@code hide()} turns off Reactor's shortcut for {@code Mono.error},
     * which would throw a fatal error where nothing catches it, in place of signalling it.
     */
    private Publisher<Object> publisher(Body body) {
        try {
            Object returned = body.run();
            Publisher<Object> publisher = returned == null
                    ? Mono.empty()
                    : Objects.requireNonNull(kind.adapter()).toPublisher(returned);
            return publisher instanceof Mono<Object> mono ? mono.hide() : publisher;
        } catch (Throwable thrown) {
            return Mono.error(thrown).hide();
        }
    }

    /** Cancelling an {@code @Async} call interrupts this thread, but does not end the work behind the future. */
    private static void await(Future<?> future) {
        boolean interrupted = false;
        while (true) {
            try {
                future.get();
                break;
            } catch (InterruptedException cancelled) {
                interrupted = true;
            } catch (ExecutionException | CancellationException ended) {
                break; // The caller finds that in the future.
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
