package dev.weir.limit.internal.aop;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.aop.Call;
import dev.weir.internal.aop.Execution;
import dev.weir.internal.aop.ReturnAdapter;
import dev.weir.internal.aop.ReturnKind;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Result;
import dev.weir.internal.async.Threads;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.engine.Admissions;
import dev.weir.limit.internal.engine.LimitEngine;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.registry.LimitRule;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * All that limits do around one method: admit the call, run it or its fallback, and settle its final cost.
 *
 * @param settles whether any rule has a final cost
 */
public record LimitPlan(
        AdvisedMethod method,
        ReturnKind returnKind,
        List<LimitRule> rules,
        Map<NamedLimit, Fallback> fallbacks,
        boolean settles,
        Admissions admissions,
        LimitEngine engine)
        implements ReturnAdapter.Advice {

    @Override
    public boolean passesThrough() {
        return true;
    }

    /** The same as {@link #around} for a plain method, without the futures that would slow a flood of refusals. */
    Result<Object> invoke(MethodInvocation invocation, Call call) throws Throwable {
        List<PermitRequest> requests = LimitRule.requests(rules, call);
        if (requests.isEmpty()) {
            return Result.of(invocation.proceed());
        }
        Threads.requireBlockingAllowed(method);
        CallDecision decision = admissions.admitBlocking(requests);
        decision.tell(call.caller());
        if (!decision.allowed()) {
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
        List<PermitRequest> requests = LimitRule.requests(rules, execution.call());
        if (requests.isEmpty()) {
            return unwrapped(execution.finishWith(execution::invoke));
        }
        Executor executor = execution.executor();
        CompletableFuture<CallDecision> admitted = returnKind.mayBlock()
                ? completedFuture(admissions.admitBlocking(requests))
                : execution.cancellable(Futures.handOver(admissions.admit(requests), () -> executor));
        return admitted.thenCompose(decision -> run(decision, execution));
    }

    private CompletableFuture<Result<Object>> run(CallDecision decision, Execution execution) {
        decision.tell(execution.call().caller());
        if (!decision.allowed()) {
            Fallback fallback = fallbackFor(decision);
            return fallback != null
                    ? unwrapped(execution.finishWith(() -> fallback.invoke(execution.invocation(), decision)))
                    : Result.failed(decision.toException()).toFuture();
        }
        if (!settles) {
            return unwrapped(execution.finishWith(execution::invoke));
        }
        return unwrapped(execution.proceed())
                .thenCompose(result -> result.error() instanceof CancellationException
                        ? result.toFuture()
                        : Futures.handOver(settle(decision, execution.call(), unwrap(result)), execution::executor)
                                .handle((done, overloaded) -> result));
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

    /** Applies each {@code finalCost}. It never fails, as the method has run and its outcome must get through. */
    private CompletableFuture<Void> settle(CallDecision decision, Call call, Result<Object> outcome) {
        Call finished = call.finished(outcome.value(), outcome.error());
        List<CompletableFuture<?>> settlements = new ArrayList<>();
        for (LimitResult result : decision.results()) {
            for (LimitRule rule : rules) {
                if (rule.settles() && rule.limit() == result.request().limit()) {
                    settlements.add(engine.settle(
                            result, rule.finalCost(finished, result.request().cost())));
                }
            }
        }
        return Futures.all(settlements).exceptionally(failure -> {
            LogFactory.getLog(LimitPlan.class).error("Redis rejected the finalCost of " + method, failure);
            return null;
        });
    }
}
