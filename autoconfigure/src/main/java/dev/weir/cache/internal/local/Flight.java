package dev.weir.cache.internal.local;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Single flight: one caller, the leader, looks an entry up, and the other callers in this JVM wait for its outcome. */
public final class Flight<V> {

    /**
     * What the leader leaves for its followers.
     *
     * @param entry what they may be served, unless it has been invalidated since
     * @param retry whether another flight could do better; if not, a follower with no entry loads for itself
     * @param outage whether Redis was unavailable, so that they need not spend a timeout of their own
     */
    public record Outcome<V>(@Nullable LocalEntry<V> entry, boolean retry, boolean outage) {
        public static <V> Outcome<V> unstored() {
            return new Outcome<>(null, false, false);
        }
    }

    private final Map<String, Flight<V>> inProgress;
    private final Stamps.Watch watch;
    private final long joinableUntilNanos;
    private final CompletableFuture<Outcome<V>> outcome = new CompletableFuture<>();

    /** Takes a concurrent map of the flights in progress, by Redis key. */
    public Flight(Map<String, Flight<V>> inProgress, Stamps.Watch watch, Duration loadWait) {
        this.inProgress = inProgress;
        this.watch = watch;
        this.joinableUntilNanos = System.nanoTime() + loadWait.toNanos();
    }

    /** Returns the flight to follow, or this one if its caller is to lead. One that is invalidated or hangs is replaced. */
    public Flight<V> leadOrJoin() {
        return inProgress.merge(watch.address().key(), this, (other, mine) -> other.isJoinable() ? other : mine);
    }

    public CompletableFuture<Outcome<V>> await(long deadlineNanos) {
        return outcome.copy()
                .completeOnTimeout(Outcome.unstored(), deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
    }

    /** Releases the followers. Only the first call counts. */
    public void finish(Outcome<V> result) {
        inProgress.remove(watch.address().key(), this);
        outcome.complete(result);
    }

    private boolean isJoinable() {
        return watch.isIntact() && System.nanoTime() - joinableUntilNanos < 0;
    }
}
