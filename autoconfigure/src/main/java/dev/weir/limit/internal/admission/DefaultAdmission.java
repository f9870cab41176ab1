package dev.weir.limit.internal.admission;

import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Threads;
import dev.weir.limit.Admission;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.engine.Reply;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The answer of {@link CallerLimits}. It may hold a refusal, as returning one is cheaper than throwing it. */
public record DefaultAdmission(
        CallServices services,
        CallDecision decision,
        Settlement settlement,
        @Nullable Reply reply) implements Admission {

    /** Returns this, or throws the refusal. */
    public DefaultAdmission orThrow() {
        decision.orThrow();
        return this;
    }

    @Override
    public CompletableFuture<Void> end(@Nullable Object result, @Nullable Throwable error) {
        CompletableFuture<?> ended = finish(result, error);
        return services.handOver(ended).handle((done, overloaded) -> null);
    }

    /**
     * As {@link #end}, but it completes on any thread. A call with a {@link Reply} leaves its permits to that, and
     * skips the charges that were refunded when a later limit refused the request.
     */
    public CompletableFuture<?> finish(@Nullable Object result, @Nullable Throwable error) {
        if (!decision.claimSettlement()) {
            return Futures.DONE;
        }
        if (reply != null) {
            return settlement.settle(
                    decision.results().stream().filter(reply.charges()::stands).toList(), result, error);
        }
        CompletableFuture<?> settled = settlement.settle(decision.results(), result, error);
        return decision.holdsPermit()
                ? CompletableFuture.allOf(settled, services.admissions().release(decision.requests()))
                : settled;
    }

    @Override
    public void close() {
        CompletableFuture<?> ended = finish(null, null);
        if (!Threads.isEventLoop()) {
            Futures.join(ended);
        }
    }
}
