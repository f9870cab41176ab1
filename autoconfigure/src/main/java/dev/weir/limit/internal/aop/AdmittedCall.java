package dev.weir.limit.internal.aop;

import dev.weir.internal.aop.Execution;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Result;
import dev.weir.limit.internal.admission.CallServices;
import dev.weir.limit.internal.admission.Prepaid;
import dev.weir.limit.internal.admission.Settlement;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.engine.Reply;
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

    /** Null unless the call ends with its response. */
    private final @Nullable Reply reply;

    private volatile @Nullable Object lastElement;

    AdmittedCall(LimitedMethod method, CallServices services, CallDecision decision, Execution execution) {
        this.method = method;
        this.decision = decision;
        this.execution = execution;
        this.settlement = new Settlement(services, method.rules(), rule -> execution.call(), decision.requests());
        this.reply = method.streamsResponse() ? Reply.of(execution.call().caller()) : null;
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
        }
        return method.hasUrls() ? new Prepaid(decision.requests()).during(execution) : execution.proceed();
    }

    /** Settles the call now, or leaves that to the end of the response that it goes on to write. It never fails. */
    CompletableFuture<?> settle(Result<Object> outcome) {
        Object result = outcome.error() == null ? outcome.value() : lastElement;
        if (reply == null || outcome.error() != null) {
            return settlement.settle(decision.results(), result, outcome.error());
        }
        Supplier<CompletableFuture<?>> atEnd = () -> settlement.settle(decision.results(), result, reply.failure());
        return reply.whenResponseEnds(atEnd) ? Futures.DONE : atEnd.get();
    }
}
