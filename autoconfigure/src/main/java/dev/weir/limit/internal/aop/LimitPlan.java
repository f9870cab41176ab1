package dev.weir.limit.internal.aop;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.aop.Call;
import dev.weir.internal.aop.Execution;
import dev.weir.internal.aop.MessageListeners;
import dev.weir.internal.aop.ReturnAdapter;
import dev.weir.internal.aop.ReturnKind;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Result;
import dev.weir.internal.async.Threads;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.engine.Admissions;
import dev.weir.limit.internal.engine.HttpReply;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.registry.LimitRule;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/**
 * All that limits do around one method: admit the call, run it or its fallback, settle its final cost and release
 * its permits.
 *
 * @param settles whether any rule has a final cost
 * @param isHandler whether the method answers an HTTP request
 * @param lastsWithResponse whether the work goes on until the HTTP response ends, as that of a request handler may
 * @param inDelivery whether a message listener makes the call
 */
public record LimitPlan(
        AdvisedMethod method,
        ReturnKind returnKind,
        List<LimitRule> rules,
        Map<NamedLimit, Fallback> fallbacks,
        boolean settles,
        boolean isHandler,
        boolean lastsWithResponse,
        boolean inDelivery,
        Admissions admissions)
        implements ReturnAdapter.Advice {

    @Override
    public boolean passesThrough() {
        return true;
    }

    /** Returns the plan for a call that this thread makes. It looks for a message listener only where one would matter. */
    LimitPlan forThisThread() {
        for (int i = 0; i < rules.size(); i++) {
            if (rules.get(i).waitsForTurn(true) && !rules.get(i).waitsForTurn(false)) {
                return MessageListeners.isDelivering()
                        ? new LimitPlan(
                                method,
                                returnKind,
                                rules,
                                fallbacks,
                                settles,
                                isHandler,
                                lastsWithResponse,
                                true,
                                admissions)
                        : this;
            }
        }
        return this;
    }

    /** The same as {@link #around} for a plain method, without the futures that would slow a flood of refusals. */
    Result<Object> invoke(MethodInvocation invocation, Call call) throws Throwable {
        Result<Object> result;
        do {
            List<PermitRequest> requests = LimitRule.requests(rules, call, admissions.hasListeners(), inDelivery);
            if (PermitRequest.anyNeedsStore(requests)) {
                Threads.requireBlockingAllowed(method);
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
        CallDecision decision = admissions.admitBlocking(requests);
        Futures.join(report(decision, call));
        if (!decision.allowed()) {
            CompletableFuture<Boolean> pause = pauseAfter(decision);
            if (pause != null) {
                Admissions.await(pause);
                return null;
            }
            Fallback fallback = fallbackFor(decision);
            return fallback != null
                    ? Result.of(fallback.invoke(invocation, decision))
                    : Result.failed(decision.toException());
        }
        if (!settles) {
            return Result.of(invocation.proceed());
        }
        Result<Object> result =
                Futures.join(Execution.plain(invocation, returnKind, call).proceed());
        Futures.join(settle(decision, call, result));
        return result;
    }

    @Override
    public CompletableFuture<Result<Object>> around(Execution execution) {
        Call call = execution.call();
        List<PermitRequest> requests = LimitRule.requests(rules, call, admissions.hasListeners(), inDelivery);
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

    private CompletableFuture<Result<Object>> admitAndRun(List<PermitRequest> requests, Execution execution) {
        CompletableFuture<CallDecision> admitted = returnKind.mayBlock()
                ? completedFuture(admissions.admitBlocking(requests))
                : execution.cancellable(Futures.handOver(admissions.admit(requests), execution::executor));
        return admitted.thenCompose(decision -> resume(report(decision, execution.call()), execution)
                .thenCompose(now -> decision.allowed()
                        ? run(decision, settles || PermitRequest.anyHasPermit(requests), execution)
                        : refuse(decision, execution)));
    }

    private CompletableFuture<Result<Object>> run(CallDecision decision, boolean awaitsEnd, Execution execution) {
        if (!awaitsEnd) {
            return unwrapped(execution.finishWith(execution::invoke));
        }
        return unwrapped(execution.proceed())
                .thenCompose(result -> Futures.isCancellation(result.error())
                        ? result.toFuture()
                        : after(settle(decision, execution.call(), unwrap(result)), result, execution));
    }

    private CompletableFuture<Result<Object>> refuse(CallDecision decision, Execution execution) {
        CompletableFuture<Boolean> pause = pauseAfter(decision);
        if (pause != null) {
            return resume(execution.cancellable(pause), execution).thenCompose(over -> around(execution));
        }
        Fallback fallback = fallbackFor(decision);
        return fallback != null
                ? unwrapped(execution.finishWith(() -> fallback.invoke(execution.invocation(), decision)))
                : Result.failed(decision.toException()).toFuture();
    }

    /** Returns the pause before a refused call asks again, or null if it gives up. A cost that can never fit does. */
    private @Nullable CompletableFuture<Boolean> pauseAfter(CallDecision refusal) {
        for (int i = 0; i < rules.size(); i++) {
            NamedLimit limit = rules.get(i).limit();
            if (rules.get(i).waitsForTurn(inDelivery)
                    && refusal.results().stream()
                            .anyMatch(result ->
                                    result.refuses() && result.request().limit() == limit)
                    && refusal.requests().stream()
                            .noneMatch(request -> request.spec().isMetered()
                                    && !request.isShadow()
                                    && request.cost() > request.spec().size())) {
                return admissions.pause(limit);
            }
        }
        return null;
    }

    /** Tells the HTTP request of a decision. If its handler is refused, and no fallback answers, the request is refunded. */
    private CompletableFuture<?> report(CallDecision decision, Call call) {
        if (!(call.caller() instanceof HttpReply reply)) {
            return Futures.DONE;
        }
        reply.receive(decision);
        return isHandler && !decision.allowed() && fallbackFor(decision) == null
                ? reply.charges().refund()
                : Futures.DONE;
    }

    private CompletableFuture<?> chargeOnce(List<PermitRequest> requests, Call call) {
        return call.caller() instanceof HttpReply reply
                ? reply.charges().chargeOnce(requests, this::hasFinalCost)
                : Futures.DONE;
    }

    private boolean hasFinalCost(NamedLimit limit) {
        return settles && rules.stream().anyMatch(rule -> rule.limit() == limit && rule.settles());
    }

    /** Carries on after a step: on this thread if the call may block it, and otherwise on the call's executor. */
    private CompletableFuture<?> resume(CompletableFuture<?> step, Execution execution) {
        Executor executor = execution.executor();
        if (!returnKind.mayBlock()) {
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

    /** Releases the call's permits now, or leaves that to the end of its HTTP response. */
    private CompletableFuture<?> release(List<PermitRequest> requests, Call call) {
        boolean later = lastsWithResponse
                && call.caller() instanceof HttpReply reply
                && reply.releaseAtEnd(requests, admissions);
        return later ? Futures.DONE : admissions.release(requests);
    }

    private CompletableFuture<Result<Object>> unwrapped(CompletableFuture<Result<Object>> running) {
        return returnKind.isFuture() ? running.thenApply(LimitPlan::unwrap) : running;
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

    /** Any permits are released beside the final costs, so that an outage costs the call one timeout. */
    private CompletableFuture<Void> settle(CallDecision decision, Call call, Result<Object> outcome) {
        Call finished = call.finished(outcome.value(), outcome.error());
        CompletableFuture<Void> settled = LimitRule.settle(rules, rule -> finished, decision.results(), admissions);
        List<PermitRequest> requests = decision.requests();
        return PermitRequest.anyHasPermit(requests)
                ? CompletableFuture.allOf(settled, release(requests, call))
                : settled;
    }
}
