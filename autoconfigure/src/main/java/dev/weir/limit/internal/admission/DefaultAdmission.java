package dev.weir.limit.internal.admission;

import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Threads;
import dev.weir.limit.Admission;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.engine.Reply;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The answer of {@link CallerLimits}. It may hold a refusal, as returning one is cheaper than throwing it. */
public final class DefaultAdmission implements Admission {

    private final CallServices services;
    private final CallDecision decision;
    private final Settlement settlement;
    private final @Nullable Reply reply;

    DefaultAdmission(CallServices services, CallDecision decision, Settlement settlement, @Nullable Reply reply) {
        this.services = services;
        this.decision = decision;
        this.settlement = settlement;
        this.reply = reply;
    }

    /** Returns this, or throws the refusal. */
    public DefaultAdmission orThrow() {
        decision.orThrow();
        return this;
    }

    @Override
    public CallDecision decision() {
        return decision;
    }

    /** Blocks the call's outbound limits for as long as a vendor has asked. It never fails. */
    public CompletableFuture<?> pause(Duration pause) {
        return settlement.pause(pause);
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
        return holdsPermit()
                ? CompletableFuture.allOf(settled, services.admissions().release(decision.requests()))
                : settled;
    }

    public boolean holdsPermit() {
        return PermitRequest.anyHasPermit(decision.requests());
    }

    @Override
    public void close() {
        CompletableFuture<?> ended = finish(null, null);
        if (!Threads.isEventLoop()) {
            Futures.join(ended);
        }
    }
}
