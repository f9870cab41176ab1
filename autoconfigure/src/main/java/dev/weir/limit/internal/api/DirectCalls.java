package dev.weir.limit.internal.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.async.Futures;
import dev.weir.limit.Decision;
import dev.weir.limit.internal.admission.CallServices;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.NamedLimit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Decides, settles and ends the calls that code makes on one limit. A limit that is switched off has no requests. */
@SuppressWarnings("FutureReturnValueIgnored") // Nobody waits for the release of a call that gets no answer.
record DirectCalls(CallServices services, NamedLimit limit) {

    CallDecision admitBlocking(List<PermitRequest> requests) {
        if (requests.isEmpty()) {
            return new CallDecision(limit.name());
        }
        CallDecision decision = services.admitBlocking(requests);
        return PermitRequest.anyHasPermit(requests) ? Futures.join(watch(decision)) : decision;
    }

    /** Completes where the caller may carry on. Cancelling it ends a wait, and if it fails the call holds no permit. */
    CompletableFuture<Decision> admit(List<PermitRequest> requests, Function<CallDecision, Decision> answer) {
        if (requests.isEmpty()) {
            return completedFuture(new CallDecision(limit.name()));
        }
        boolean hasPermit = PermitRequest.anyHasPermit(requests);
        CompletableFuture<CallDecision> decided = services.admissions().admit(requests);
        CompletableFuture<CallDecision> watched = hasPermit ? decided.thenCompose(this::watch) : decided;
        CompletableFuture<Decision> answered =
                services.handOver(Futures.cancelling(watched.thenApply(answer), decided));
        if (hasPermit) {
            answered.whenComplete((decision, failure) -> {
                if (failure != null) {
                    services.admissions().release(requests);
                }
            });
        }
        return answered;
    }

    /** Makes sure that a decision's permits end with its call, even if it is never released. */
    private CompletableFuture<CallDecision> watch(CallDecision decision) {
        if (services.unreleased().areNeverReleased(limit)) {
            return services.admissions().release(decision.requests()).thenApply(released -> decision);
        }
        services.unreleased().watch(limit, decision);
        return completedFuture(decision);
    }

    CompletableFuture<CallDecision> peek(List<PermitRequest> requests) {
        return requests.isEmpty()
                ? completedFuture(new CallDecision(limit.name()))
                : services.admissions().peek(requests);
    }

    CompletableFuture<Void> settle(Decision decision, long finalCost) {
        PermitRequest.requireCost(limit, finalCost);
        CallDecision made = own(decision, "settled");
        List<LimitResult> charged = made.claimSettlement() ? made.results() : List.of();
        return Futures.all(charged.stream()
                .map(result -> services.admissions().settle(result, finalCost))
                .toList());
    }

    CompletableFuture<Void> release(Decision decision) {
        CallDecision made = own(decision, "released");
        services.unreleased().noteRelease(limit);
        return CompletableFuture.allOf(services.admissions().release(made.requests()));
    }

    private CallDecision own(Decision decision, String use) {
        if (!(decision instanceof CallDecision made)
                || made.results().stream().anyMatch(result -> result.request().limit() != limit)) {
            throw new IllegalArgumentException(
                    "Only a decision of RateLimiter '" + limit.name() + "' can be " + use + " with it");
        }
        return made;
    }
}
