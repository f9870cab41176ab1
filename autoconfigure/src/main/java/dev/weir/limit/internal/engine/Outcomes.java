package dev.weir.limit.internal.engine;

import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.KeyedLimit;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.EncodedKey;
import dev.weir.limit.internal.model.LimitStats;
import dev.weir.limit.internal.model.LimitStats.Decisions;
import dev.weir.limit.internal.model.LimitStats.Outcome;
import dev.weir.limit.internal.rate.LimitSpec;
import java.util.Objects;

/** Reports each limit's part in a decided call: to its counters, its top keys and the listeners. */
record Outcomes(DecisionEvents events) {

    CallDecision report(CallDecision call) {
        if (call.results().size() == 1) {
            report(call, call.allowed());
        } else {
            call.byLimit().forEach(part -> report(part, call.allowed()));
        }
        return call;
    }

    /** A limit that had room for a call which another refused has decided nothing. */
    private void report(CallDecision part, boolean callAllowed) {
        PermitRequest request = Objects.requireNonNull(part.deciding()).request();
        LimitStats stats = request.limit().stats();
        Decisions decisions = stats.onTier(request.of().tier());
        boolean hadRoom = part.allowed() && !part.shadow();
        boolean passed = callAllowed && !part.unlimited();
        if (part.degraded()) {
            decisions.add(Outcome.DEGRADED, part.allowed());
        } else if (!hadRoom) {
            decisions.add(part.allowed() ? Outcome.SHADOW : Outcome.REFUSED, part.allowed());
        } else if (passed) {
            decisions.add(Outcome.ALLOWED, true);
        }
        // In shadow a call can pass although a budget has no room. The first decides, as it does for a final cost.
        if (passed && part.results().get(0).fits()) {
            stats.spend(request.of().encodedKey(), request.cost());
        }
        if (!hadRoom && !part.isDenied()) {
            stats.mostRefused.add(EncodedKey.orNoKey(request.of().encodedKey()), 1);
        }
        if (callAllowed || !hadRoom) {
            events.publish(part);
        }
    }

    /** A call is settled with each of its limit's budgets, and counted for the first. */
    void reportFinalCost(LimitResult charged, long finalCost) {
        PermitRequest request = charged.request();
        KeyedLimit of = request.of();
        if (finalCost != request.cost() && charged.fits() && !of.inClear()) {
            of.specs().stream()
                    .filter(LimitSpec::isMetered)
                    .findFirst()
                    .filter(first -> of.budgetKey(first).equals(request.key()))
                    .ifPresent(first -> of.limit().stats().spend(of.encodedKey(), finalCost - request.cost()));
        }
    }
}
