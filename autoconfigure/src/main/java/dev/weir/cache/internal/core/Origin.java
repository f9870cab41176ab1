package dev.weir.cache.internal.core;

import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.tx.UnitOfWork;
import java.util.List;

/**
 * The transaction and the loads that a call is made in.
 *
 * @param isPut whether its value is offered by {@code putIfAbsent}, and cannot be loaded again
 */
record Origin(UnitOfWork unit, List<Load> loads, boolean isPut) {

    /** Returns the {@link System#nanoTime()} at which a load that starts now counts as begun. */
    long beganNanos(CachePolicy policy) {
        return Math.min(unit.beganNanos(), System.nanoTime())
                - policy.sourceLag().toNanos();
    }

    /** Whether a load around the call must see its SQL, as its cache does not say which tables it reads. */
    boolean mustShowSql(CachePolicy policy) {
        return !isPut && !policy.tables().isOn() && Load.watchSql(loads);
    }

    /** The call gets a value that may be out of date, so the loads around it must not store theirs. */
    void outdateLoads() {
        loads.forEach(Load::outdate);
    }

    /**
     * Whether the call may be served an entry. If a load around it must see its SQL, it has to run its method instead.
     * A put cannot be loaded, so that is served, and the loads around the call store nothing.
     */
    boolean mayTake(LocalEntry<?> entry, CachePolicy policy) {
        if (!mustShowSql(policy)) {
            return true;
        }
        if (entry.wasPut()) {
            outdateLoads();
        }
        return entry.wasPut();
    }
}
