package dev.weir.limit.internal;

import dev.weir.internal.aop.Call;
import dev.weir.internal.aop.Caller;
import dev.weir.internal.aop.Invocations;
import dev.weir.internal.async.Continuations;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A limited call that must not block. The method itself runs only once the call is admitted. */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback completes the future that is returned.
record AsyncCall(LimitPlan plan, MethodInvocation invocation, Admissions admissions, Continuations continuations) {

    CompletableFuture<@Nullable Object> future(@Nullable Caller caller) {
        Call call = new Call(invocation.getArguments(), caller);
        CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
        Executor executor = continuations.capture();
        CompletableFuture<Optional<Verdict>> admitted = admit(call, executor);
        admitted.whenComplete((verdict, failure) -> {
            if (failure != null) {
                result.completeExceptionally(Futures.cause(failure));
            } else if (!result.isDone()) {
                CompletableFuture<?> running = runFuture(verdict.orElse(null), call);
                Futures.cancelling(result, running);
                running.whenComplete((value, error) -> settle(verdict.orElse(null), call, value, error, executor)
                        .whenComplete((done, ignored) -> Futures.complete(result, value, error)));
            }
        });
        return Futures.cancelling(result, admitted);
    }

    Mono<?> mono(@Nullable Caller caller) {
        return flux(caller).singleOrEmpty();
    }

    /** For a {@code Flux}, {@code #result} is its last element. */
    Flux<Object> flux(@Nullable Caller atAssembly) {
        return Flux.deferContextual(context -> {
            Caller subscriber = Caller.from(context);
            Call call = new Call(invocation.getArguments(), subscriber != null ? subscriber : atAssembly);
            Executor executor = continuations.capture();
            return Mono.fromFuture(admit(call, executor)).flatMapMany(admitted -> {
                Verdict verdict = admitted.orElse(null);
                Flux<Object> running = runPublisher(verdict, call);
                if (!plan.settles()) {
                    return running;
                }
                AtomicReference<@Nullable Object> last = new AtomicReference<>();
                return running.doOnNext(last::set)
                        .onErrorResume(error -> Mono.fromFuture(settle(verdict, call, null, error, executor), true)
                                .then(Mono.error(error)))
                        .concatWith(Mono.fromFuture(() -> settle(verdict, call, last.get(), null, executor), true));
            });
        });
    }

    /** Gives no verdict if no limit applies. */
    private CompletableFuture<Optional<Verdict>> admit(Call call, Executor executor) {
        List<Charge> charges;
        try {
            charges = plan.charges(call);
            if (plan.hasOwnThread() && !charges.isEmpty()) {
                return CompletableFuture.completedFuture(Optional.of(admissions.admitBlocking(charges)));
            }
        } catch (RuntimeException ex) {
            return CompletableFuture.failedFuture(ex);
        }
        if (charges.isEmpty()) {
            return CompletableFuture.completedFuture(Optional.empty());
        }
        CompletableFuture<Verdict> verdict = admissions.admit(charges);
        return Futures.handOver(Futures.cancelling(verdict.thenApply(Optional::of), verdict), () -> executor);
    }

    private CompletableFuture<?> runFuture(@Nullable Verdict verdict, Call call) {
        try {
            return run(verdict, call) instanceof CompletionStage<?> stage
                    ? stage.toCompletableFuture()
                    : CompletableFuture.completedFuture(null);
        } catch (Throwable error) {
            return CompletableFuture.failedFuture(error);
        }
    }

    private Flux<Object> runPublisher(@Nullable Verdict verdict, Call call) {
        try {
            return run(verdict, call) instanceof Publisher<?> publisher ? Flux.from(publisher) : Flux.empty();
        } catch (Throwable error) {
            return Flux.error(error);
        }
    }

    private @Nullable Object run(@Nullable Verdict verdict, Call call) throws Throwable {
        if (verdict != null) {
            verdict.tell(call.caller());
        }
        if (verdict == null || verdict.allowed()) {
            return Invocations.proceed(invocation);
        }
        Fallback fallback = plan.fallbackFor(verdict);
        if (fallback == null) {
            throw verdict.toException();
        }
        return fallback.invoke(invocation, verdict);
    }

    private CompletableFuture<Void> settle(
            @Nullable Verdict verdict,
            Call call,
            @Nullable Object value,
            @Nullable Throwable error,
            Executor executor) {
        Throwable cause = error == null ? null : Futures.cause(error);
        if (verdict == null || !verdict.allowed() || !plan.settles() || cause instanceof CancellationException) {
            return CompletableFuture.completedFuture(null);
        }
        return Futures.handOver(plan.settle(admissions.engine(), verdict, call.finished(value, cause)), () -> executor);
    }
}
