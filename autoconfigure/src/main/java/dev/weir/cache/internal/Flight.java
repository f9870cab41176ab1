package dev.weir.cache.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One caller's lookup of an entry, for which the other callers in this JVM wait. */
final class Flight {

    record Key(String entry, String shape) {}

    /**
     * What the leader leaves for its followers.
     *
     * @param copy what they may be served, while its stamps are intact
     * @param retry whether another flight could do better; if not, a follower with no copy loads for itself
     * @param outage whether Redis was unavailable, so that they need not spend a timeout of their own
     */
    record Outcome(@Nullable Copy copy, boolean retry, boolean outage) {

        static final Outcome UNSTORED = new Outcome(null, false, false);
        static final Outcome RETRY = new Outcome(null, true, false);
    }

    final View view;
    private final Key key;
    private final Stamps.Held stamps;
    private final long joinableUntilNanos;
    private final CompletableFuture<Outcome> outcome = new CompletableFuture<>();

    Flight(View view, Key key, Stamps.Held stamps, long joinableUntilNanos) {
        this.view = view;
        this.key = key;
        this.stamps = stamps;
        this.joinableUntilNanos = joinableUntilNanos;
    }

    /** Returns the flight to follow, or this one if its caller is to lead. One that is outdated or hangs gives way. */
    Flight takeOffOrJoin() {
        return view.cache().flights.merge(key, this, (other, mine) -> other.isJoinable() ? other : mine);
    }

    CompletableFuture<Outcome> await(long deadlineNanos) {
        return outcome.copy()
                .completeOnTimeout(Outcome.UNSTORED, deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
    }

    /** Only the first landing counts. */
    void land(Outcome result) {
        view.cache().flights.remove(key, this);
        outcome.complete(result);
    }

    private boolean isJoinable() {
        return stamps.areIntact() && System.nanoTime() - joinableUntilNanos < 0;
    }
}
