package dev.weir.limit.internal.aop;

import dev.weir.internal.aop.Execution;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Result;
import dev.weir.limit.internal.admission.CallServices;
import dev.weir.limit.internal.admission.Settlement;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.engine.Reply;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Runs a method that has been allowed, watches what it gives, and settles the call when it really ends. */
final class AdmittedCall {

    private final LimitedMethod method;
    private final CallDecision decision;
    private final Execution execution;
    private final Settlement settlement;

    private final @Nullable Reply reply;

    private volatile @Nullable Object lastElement;

    AdmittedCall(LimitedMethod method, CallServices services, CallDecision decision, Execution execution) {
        this.method = method;
        this.decision = decision;
        this.execution = execution;
        this.settlement = new Settlement(services, method.rules(), rule -> execution.call(), decision);
        this.reply = Reply.of(execution.call().caller());
    }

    /** Completes when the method, its future or its stream has ended. It never fails. */
    @SuppressWarnings("FutureReturnValueIgnored") // The settlement waits for the items that it counts.
    CompletableFuture<Result<Object>> run() {
        boolean counts = method.countsItems();
        if (method.returnKind().isStream()) {
            settlement.startCounting();
            execution.watchValues(values -> (counts
                            ? values.delayUntil(item -> Mono.fromFuture(settlement.count(item), true))
                            : values)
                    .doOnNext(element -> lastElement = element));
        } else if (counts && reply != null) {
            settlement.startCounting();
            reply.whenItemIsSent(settlement::count);
        } else if (method.answersThroughObserver() && reply != null) {
            reply.whenItemIsSent(message -> lastElement = message);
        }
        return execution.proceed();
    }

    /** Settles the call now, or leaves that to the end of the response that it goes on to write. It never fails. */
    CompletableFuture<?> settle(Result<Object> outcome) {
        Throwable error = outcome.error();
        if (error != null) {
            boolean hungUp = reply != null && reply.isHangUp(error);
            return settlement.settle(
                    decision.results(), lastElement, hungUp ? new CancellationException().initCause(error) : error);
        }
        if (reply == null || !method.streamsResponse()) {
            return settlement.settle(decision.results(), outcome.value(), null);
        }
        Supplier<CompletableFuture<?>> atEnd = () -> settlement.settle(
                decision.results(), method.answersThroughObserver() ? lastElement : outcome.value(), reply.failure());
        return reply.whenResponseEnds(atEnd) ? Futures.DONE : atEnd.get();
    }
}
