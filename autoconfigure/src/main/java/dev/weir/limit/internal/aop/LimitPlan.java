package dev.weir.limit.internal.aop;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.aop.Call;
import dev.weir.internal.aop.Execution;
import dev.weir.internal.aop.ReturnAdapter;
import dev.weir.internal.aop.ReturnKind;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Result;
import dev.weir.internal.async.Threads;
import dev.weir.internal.expression.Expr;
import dev.weir.limit.internal.admission.CallServices;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.engine.Admissions;
import dev.weir.limit.internal.engine.Reply;
import dev.weir.limit.internal.model.NamedLimit;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/**
 * All that limits do around one method: admit the call, then run it or its fallback.
 *
 * @param inDelivery whether a message listener makes the call
 */
public record LimitPlan(
        LimitedMethod method, Map<NamedLimit, Fallback> fallbacks, boolean inDelivery, CallServices services)
        implements ReturnAdapter.Advice {

    @Override
    public ReturnKind returnKind() {
        return method.returnKind();
    }

    @Override
    public boolean passesThrough() {
        return true;
    }

    @Override
    public boolean usesIdentity() {
        return method.rules().any(rule -> rule.uses(Expr.Input.CALLER_IDENTITY));
    }

    /** Returns the plan for a call that this thread makes. */
    LimitPlan forThisThread() {
        return method.rules().isInDelivery() ? new LimitPlan(method, fallbacks, true, services) : this;
    }

    /** The same as {@link #around} for a plain method, without the futures that would slow a flood of refusals. */
    Result<Object> invoke(MethodInvocation invocation, Call call) throws Throwable {
        Result<Object> result;
        do {
            List<PermitRequest> requests = requests(call);
            if (PermitRequest.anyNeedsStore(requests)) {
                Threads.requireBlockingAllowed(method.advised());
            }
            Futures.join(chargeOnce(requests, call));
            try {
                result = requests.isEmpty() ? Result.of(invocation.proceed()) : invoke(invocation, call, requests);
            } finally {
                if (PermitRequest.anyHasPermit(requests)) {
                    Futures.join(release(requests, call));
                }
            }
        } while (result == null);
        return result;
    }

    /** Returns null if the call is to ask again. */
    private @Nullable Result<Object> invoke(MethodInvocation invocation, Call call, List<PermitRequest> requests)
            throws Throwable {
        CallDecision decision = services.admissions().admitBlocking(requests);
        Futures.join(report(decision, call));
        if (!decision.allowed()) {
            CompletableFuture<Boolean> pause = services.pauseAfter(decision, method.rules(), inDelivery);
            if (pause != null) {
                Admissions.await(pause);
                return null;
            }
            Fallback fallback = fallbackFor(decision);
            return fallback != null
                    ? Result.of(fallback.invoke(invocation, decision))
                    : Result.failed(decision.toException());
        }
        return method.needsOutcome()
                ? Futures.join(run(decision, requests, Execution.plain(invocation, returnKind(), call)))
                : Result.of(invocation.proceed());
    }

    @Override
    public CompletableFuture<Result<Object>> around(Execution execution) {
        Call call = execution.call();
        if (Threads.isEventLoop() && method.rules().mayBlock()) {
            execution.executor(); // It captures this thread's context.
            return services.evaluate(
                            method.rules(), call.context(), () -> execution.inCoroutineContext(() -> requests(call)))
                    .thenCompose(requests -> around(execution, requests));
        }
        return around(execution, requests(call));
    }

    private CompletableFuture<Result<Object>> around(Execution execution, List<PermitRequest> requests) {
        Call call = execution.call();
        CompletableFuture<?> ready = chargeOnce(requests, call);
        if (requests.isEmpty()) {
            return unwrapped(execution.finishWith(execution::invoke));
        }
        CompletableFuture<Result<Object>> ran =
                resume(ready, execution).thenCompose(now -> admitAndRun(requests, execution));
        return PermitRequest.anyHasPermit(requests)
                ? Result.catching(ran).thenCompose(result -> after(release(requests, call), result, execution))
                : ran;
    }

    private List<PermitRequest> requests(Call call) {
        return method.rules().requests(call, services.admissions().hasListeners(), inDelivery);
    }

    private CompletableFuture<Result<Object>> admitAndRun(List<PermitRequest> requests, Execution execution) {
        CompletableFuture<CallDecision> admitted = returnKind().mayBlock()
                ? completedFuture(services.admissions().admitBlocking(requests))
                : execution.cancellable(Futures.handOver(services.admissions().admit(requests), execution::executor));
        return admitted.thenCompose(decision -> resume(report(decision, execution.call()), execution)
                .thenCompose(
                        now -> decision.allowed() ? run(decision, requests, execution) : refuse(decision, execution)));
    }

    private CompletableFuture<Result<Object>> run(
            CallDecision decision, List<PermitRequest> requests, Execution execution) {
        if (!method.needsOutcome() && !PermitRequest.anyHasPermit(requests)) {
            return unwrapped(execution.finishWith(execution::invoke));
        }
        AdmittedCall admitted = new AdmittedCall(method, services, decision, execution);
        return unwrapped(admitted.run())
                .thenCompose(result ->
                        after(end(admitted.settle(unwrap(result)), requests, execution.call()), result, execution));
    }

    private CompletableFuture<Result<Object>> refuse(CallDecision decision, Execution execution) {
        CompletableFuture<Boolean> pause = services.pauseAfter(decision, method.rules(), inDelivery);
        if (pause != null) {
            return resume(execution.cancellable(pause), execution).thenCompose(over -> around(execution));
        }
        Fallback fallback = fallbackFor(decision);
        return fallback != null
                ? unwrapped(execution.finishWith(() -> fallback.invoke(execution.invocation(), decision)))
                : Result.failed(decision.toException()).toFuture();
    }

    /**
     * Tells the reply of a decision. If the request's handler is refused, and no fallback answers, the request is
     * refunded.
     */
    private CompletableFuture<?> report(CallDecision decision, Call call) {
        Reply reply = Reply.of(call.caller());
        if (reply == null) {
            return Futures.DONE;
        }
        reply.receive(decision);
        return method.isHandler() && !decision.allowed() && fallbackFor(decision) == null
                ? reply.charges().refund()
                : Futures.DONE;
    }

    private CompletableFuture<?> chargeOnce(List<PermitRequest> requests, Call call) {
        Reply reply = Reply.of(call.caller());
        return reply != null ? reply.charges().chargeOnce(requests, method::settles) : Futures.DONE;
    }

    /** Carries on after a step: on this thread if the call may block it, and otherwise on the call's executor. */
    private CompletableFuture<?> resume(CompletableFuture<?> step, Execution execution) {
        Executor executor = execution.executor();
        if (!returnKind().mayBlock()) {
            return Futures.handOver(step, () -> executor);
        }
        if (!step.isDone()) {
            Admissions.await(step);
        }
        return step;
    }

    /** Gives the result once a step in Redis has ended, on a thread where the caller may carry on. */
    private static CompletableFuture<Result<Object>> after(
            CompletableFuture<?> step, Result<Object> result, Execution execution) {
        return Futures.handOver(step, execution::executor).handle((done, overloaded) -> result);
    }

    /** Any permits are released beside the final costs, so that an outage costs the call one timeout. */
    private CompletableFuture<?> end(CompletableFuture<?> settled, List<PermitRequest> requests, Call call) {
        return PermitRequest.anyHasPermit(requests)
                ? CompletableFuture.allOf(settled, release(requests, call))
                : settled;
    }

    /** Releases the call's permits now, or leaves that to the end of its response. */
    private CompletableFuture<?> release(List<PermitRequest> requests, Call call) {
        Reply reply = method.isHandler() || method.streamsResponse() ? Reply.of(call.caller()) : null;
        return reply != null && reply.releaseAtEnd(requests)
                ? Futures.DONE
                : services.admissions().release(requests);
    }

    private CompletableFuture<Result<Object>> unwrapped(CompletableFuture<Result<Object>> running) {
        return returnKind().isFuture() ? running.thenApply(LimitPlan::unwrap) : running;
    }

    /** A method that waits for another future fails with a wrapper, but {@code #error} is its cause. */
    private static Result<Object> unwrap(Result<Object> result) {
        Throwable error = result.error();
        Throwable cause =
                error instanceof ExecutionException || error instanceof CompletionException ? error.getCause() : null;
        return cause == null ? result : Result.failed(cause);
    }

    /** Returns what answers a refusal, provided that each limit that refused has a fallback. */
    private @Nullable Fallback fallbackFor(CallDecision refusal) {
        Fallback first = null;
        for (LimitResult result : refusal.results()) {
            if (result.refuses()) {
                Fallback fallback = fallbacks.get(result.request().limit());
                if (fallback == null) {
                    return null;
                }
                first = first != null ? first : fallback;
            }
        }
        return first;
    }
}
