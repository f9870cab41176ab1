package dev.weir.limit.internal.engine;

import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.PermitRequest;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The response to the HTTP request that a limited call is part of. */
public interface HttpReply {

    /** Takes a decision for the response's rate-limit headers. */
    void receive(CallDecision decision);

    RequestCharges charges();

    /** Returns whether the response has ended, even if the server has not reported that. Any thread may ask. */
    boolean hasEnded();

    /** Releases a call's permits when the response has ended. Returns false if it is too late for that. */
    default boolean releaseAtEnd(List<PermitRequest> requests, Admissions admissions) {
        PermitRequest.endWhen(requests, this::hasEnded);
        return whenResponseEnds(() -> admissions.release(requests));
    }

    /** Runs an action when the response has ended, however it ends. Returns false if it is too late for that. */
    boolean whenResponseEnds(Supplier<CompletableFuture<?>> action);
}
