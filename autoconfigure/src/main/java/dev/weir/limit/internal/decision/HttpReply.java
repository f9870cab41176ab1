package dev.weir.limit.internal.decision;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The response to the HTTP request that a limited call is part of. */
public interface HttpReply {

    /** Takes a decision for the response's rate-limit headers. */
    void receive(CallDecision decision);

    /** Runs an action when the response has ended, however it ends. Returns false if it is too late for that. */
    boolean whenResponseEnds(Supplier<CompletableFuture<?>> action);
}
