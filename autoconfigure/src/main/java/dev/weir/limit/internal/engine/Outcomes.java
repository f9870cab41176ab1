package dev.weir.limit.internal.engine;

import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.KeyedLimit;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.EncodedKey;
import dev.weir.limit.internal.model.LimitStats;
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

    /** Reports one limit's part. If it had room but another limit refused the call, nothing is reported. */
    private void report(CallDecision part, boolean callAllowed) {
        PermitRequest request = Objects.requireNonNull(part.deciding()).request();
        LimitStats stats = request.limit().stats();
        boolean hadRoom = part.allowed() && !part.shadow();
        boolean passed = callAllowed && !part.unlimited();
        if (!hadRoom || part.degraded()) {
            reportUnusual(part, request, passed);
        } else if (passed) {
            stats.allow(request.of().tier(), request.of().encodedKey(), request.cost());
        }
        if (callAllowed || !hadRoom) {
            events.publish(part);
        }
    }

    private static void reportUnusual(CallDecision part, PermitRequest request, boolean passed) {
        LimitStats stats = request.limit().stats();
        String key = request.of().encodedKey();
        Outcome outcome = part.degraded() ? Outcome.DEGRADED : part.allowed() ? Outcome.SHADOW : Outcome.REFUSED;
        stats.onTier(request.of().tier()).add(outcome, part.allowed());
        // A shadow limit passes calls that do not fit, and does not charge them. Its first budget stands for all.
        if (passed && part.results().get(0).fits()) {
            stats.spend(key, request.cost());
        }
        if ((!part.allowed() || part.shadow()) && !part.isDenied()) {
            stats.mostRefused.add(EncodedKey.orNoKey(key), 1);
        }
    }

    /** Counts a change of cost once for each limit, although it is called for each of the limit's budgets. */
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
