package dev.weir.limit.internal.engine;

import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.EncodedKey;
import dev.weir.limit.internal.model.LimitStats;
import dev.weir.limit.internal.model.LimitStats.Outcome;
import java.util.Objects;

/** Reports each limit's part in a decided call: to its counters, its most refused keys and the listeners. */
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
        boolean hadRoom = part.allowed() && !part.shadow();
        if (part.degraded()) {
            stats.of(Outcome.DEGRADED).increment();
        } else if (!hadRoom) {
            stats.of(part.allowed() ? Outcome.SHADOW : Outcome.REFUSED).increment();
        } else if (callAllowed && !part.unlimited()) {
            stats.of(Outcome.ALLOWED).increment();
        }
        if (!hadRoom && !part.isDenied()) {
            stats.refusedKeys().count(EncodedKey.orNoKey(request.of().encodedKey()));
        }
        if (callAllowed || !hadRoom) {
            events.publish(part);
        }
    }
}
