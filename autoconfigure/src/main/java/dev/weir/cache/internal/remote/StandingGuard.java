package dev.weir.cache.internal.remote;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One guard for a whole cache or a table, which this node's writes to it share while there are more than 250 a second.
 * That saves each a round trip. The price is that the cache is cleared if the node dies. So a cache gets none if this
 * node has put into it, or if applications share it.
 */
final class StandingGuard {

    private final Supplier<Invalidator.Guard> opener;
    private final Frequency writes = new Frequency();
    private Invalidator.@Nullable Guard guard;
    private int users;

    StandingGuard(Supplier<Invalidator.Guard> opener) {
        this.opener = opener;
    }

    /** Returns a share of it, or null if the write needs a guard of its own. */
    synchronized Invalidator.@Nullable Guard share() {
        if (!writes.count()) {
            return null;
        }
        if (guard == null) {
            guard = opener.get();
        }
        if (!guard.inTime().getNow(false)) {
            return null;
        }
        users++;
        return new Invalidator.Guard(guard.inTime(), this::leave);
    }

    private synchronized void leave() {
        users--;
    }

    /** Releases it if no write uses it, and either writes have become rare or the node is closing. */
    synchronized void releaseIfUnused(boolean closing) {
        if (guard != null
                && users == 0
                && (closing || !writes.isBusy() || !guard.inTime().getNow(true))) {
            guard.release().run();
            guard = null;
        }
    }
}
