package dev.weir.internal.aop;

import dev.weir.internal.async.Continuations;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Result;
import dev.weir.internal.caller.CallerView;
import dev.weir.internal.caller.Callers;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.ReactiveAdapter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** Lets an aspect be written once, on futures, for every {@link ReturnKind}. */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback completes what the method's caller holds.
public record ReturnAdapter(Callers callers, Continuations continuations) {

    /** What an aspect does around one method. */
    public interface Advice {
        ReturnKind returnKind();

        /**
         * Whether the method's caller gets the method's own values, as with a limit. A reactive method then runs as
         * part of the caller's subscription, and cancelling a returned future cancels the method's.
         */
        boolean passesThrough();

        /** Whether it needs to know who has signed in, for which a subscription may have to wait. */
        boolean usesIdentity();

        /** The caller carries on where this future completes, so that must not be a thread that talks to Redis. */
        CompletableFuture<Result<Object>> around(Execution execution);
    }

    /** Returns what the method is declared to return. For a reactive type, the advice runs for each subscription. */
    public @Nullable Object invoke(MethodInvocation invocation, Advice advice) throws Throwable {
        ReturnKind kind = advice.returnKind();
        if (kind.isPlain()) {
            Execution execution = Execution.plain(invocation, kind, new Call(invocation.getArguments()));
            return Futures.join(advice.around(execution)).valueOrThrow();
        }
        CallerView ofThread = callers.current();
        BiFunction<ContextView, @Nullable CallerView, Execution> start = (context, caller) -> {
            Call call = new Call(kind.argumentsOf(invocation), caller, context);
            return new Execution(invocation, kind, advice.passesThrough(), call, continuations::capture);
        };
        ReactiveAdapter adapter = kind.adapter();
        if (adapter == null) {
            return future(advice, start.apply(Context.empty(), ofThread));
        }
        Function<Execution, Publisher<Object>> run =
                execution -> kind.isStream() ? stream(advice, execution) : single(advice, execution);
        Function<ContextView, Publisher<Object>> subscribe = context -> {
            CallerView caller = callers.in(context, ofThread);
            return advice.usesIdentity()
                    ? callers.identify(context, caller).flatMapMany(user -> run.apply(start.apply(context, user)))
                    : run.apply(start.apply(context, caller));
        };
        return adapter.fromPublisher(
                kind.isStream()
                        ? Flux.deferContextual(subscribe)
                        : Mono.deferContextual(context -> Mono.fromDirect(subscribe.apply(context))));
    }

    private static CompletableFuture<@Nullable Object> future(Advice advice, Execution execution) {
        CompletableFuture<@Nullable Object> answer = new CompletableFuture<>();
        outcome(advice, execution).thenAccept(result -> {
            if (result.error() == null) {
                answer.complete(result.value());
            } else {
                answer.completeExceptionally(result.error());
            }
        });
        return advice.passesThrough() ? Futures.cancelling(answer, execution.cancellation) : answer;
    }

    private static Mono<Object> single(Advice advice, Execution execution) {
        return advice.passesThrough()
                ? stream(advice, execution).singleOrEmpty()
                : signal(outcome(advice, execution), execution).doOnCancel(execution::cancel);
    }

    /** The elements pass as they come. Completion or an error waits until the advice has ended. */
    private static Flux<Object> stream(Advice advice, Execution execution) {
        CompletableFuture<Result<Object>> end =
                outcome(advice, execution).thenApply(result -> result.map(last -> null));
        end.thenRun(() -> execution.elements.complete(Flux.empty())); // The advice may never run the method.
        return Mono.fromFuture(execution.elements, true)
                .flatMapMany(values -> execution.endsByItself ? values : values.concatWith(signal(end, execution)))
                .doOnCancel(execution::cancel);
    }

    /** Unlike {@code Mono.fromFuture}, it can end without demand, and tells a subscriber that has cancelled nothing. */
    private static Mono<Object> signal(CompletableFuture<Result<Object>> outcome, Execution execution) {
        return Mono.create(sink -> outcome.thenAccept(result -> {
            if (execution.cancellation.isCancelled()) {
                return;
            }
            if (result.error() == null) {
                sink.success(result.value());
            } else {
                sink.error(result.error());
            }
        }));
    }

    /** A failure of the advice itself reaches the caller as one of the method would. */
    private static CompletableFuture<Result<Object>> outcome(Advice advice, Execution execution) {
        try {
            return Result.catching(advice.around(execution));
        } catch (RuntimeException failure) {
            return Result.failed(failure).toFuture();
        }
    }
}
