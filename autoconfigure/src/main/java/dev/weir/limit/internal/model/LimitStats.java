package dev.weir.limit.internal.model;

import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/** One limit's counters on this node. */
public final class LimitStats {

    /** What became of a call at one limit. */
    public enum Outcome {
        ALLOWED,
        REFUSED,
        /** It would have been refused. */
        SHADOW,
        /** Redis was unavailable, whatever the failure policy then said. */
        DEGRADED
    }

    private final LongAdder[] counts =
            Stream.of(Outcome.values()).map(outcome -> new LongAdder()).toArray(LongAdder[]::new);

    private final RefusedKeys refusedKeys = new RefusedKeys();

    public RefusedKeys refusedKeys() {
        return refusedKeys;
    }

    @SuppressWarnings("EnumOrdinal") // It never leaves this JVM.
    public LongAdder of(Outcome outcome) {
        return counts[outcome.ordinal()];
    }
}
