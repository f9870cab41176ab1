package dev.weir.cache.internal.local;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Single flight: one caller, the leader, looks an entry up, and the other callers in this JVM wait for its outcome.
 *
 * <p>If the key is invalidated during a load, callers who come later cannot use that load's value. The first of them
 * starts a second load at once. If that is invalidated too, the key is contended: callers wait for the running load to
 * end, and then share a new one. So a key that changes faster than it loads has two loads at most.
 */
public final class Flight<V> {

    /**
     * What the leader leaves for its followers.
     *
     * @param outage whether Redis was unavailable, so that they need not spend a timeout of their own
     */
    public record Outcome<V>(Kind kind, @Nullable LocalEntry<V> entry, boolean outage) {
        public enum Kind {
            /** The entry holds until it is invalidated. */
            CURRENT,
            /** The entry was loaded, but an invalidation or another load kept it from being stored. */
            SUPERSEDED,
            /** The load failed, and the entry is the older one that is served instead. */
            STALE,
            /** The leader gave up, which says nothing about the load. */
            CANCELLED,
            /** The load failed, or its value is only for its own caller. Each follower loads for itself. */
            UNSHARED
        }

        public static <V> Outcome<V> unshared(boolean outage) {
            return new Outcome<>(Kind.UNSHARED, null, outage);
        }
    }

    private final Map<String, Flight<V>> inProgress;
    private final String key;
    private final long joinableUntilNanos;
    private final CompletableFuture<Outcome<V>> outcome = new CompletableFuture<>();

    /** Null until the load begins. */
    private volatile Stamps.@Nullable Watch loading;

    /** When the leader last began to read the store or to load. */
    private volatile long askedNanos = System.nanoTime();

    // The rest is used only under the map's lock for the key.
    private boolean finished;

    /** Whether callers join it even if it is outdated, and try again when it ends. */
    private boolean contended;

    /** Whether a second load has been started beside it. Nobody joins it after that. */
    private boolean wasOvertaken;

    /** The outdated flight beside which this one was started. */
    private @Nullable Flight<V> overtaken;

    /** Takes a concurrent map of the flights in progress, by Redis key and shape. */
    public Flight(Map<String, Flight<V>> inProgress, String key, Duration loadWait) {
        this.inProgress = inProgress;
        this.key = key;
        this.joinableUntilNanos = System.nanoTime() + loadWait.toNanos();
    }

    /**
     * Returns the flight to follow, or this one if its caller is to lead. One that is outdated or hangs is replaced.
     *
     * @param again whether the caller's last flight was of no use to it
     */
    public Flight<V> leadOrJoin(boolean again) {
        return inProgress.compute(key, (same, other) -> {
            if (other == null || !other.isRunning()) {
                contended = again || other != null;
                return this;
            }
            // A caller on its second try has waited since before this load began. It can use the value even if the key
            // is invalidated meanwhile.
            if (!other.wasOvertaken && (again || other.isWorthJoining())) {
                other.contended |= again;
                return other;
            }
            other.wasOvertaken = true;
            overtaken = other;
            contended = true;
            return this;
        });
    }

    /** The leader is about to read the store. */
    public void beginRead() {
        if (!outcome.isDone()) {
            askedNanos = System.nanoTime();
        }
    }

    /** The leader is about to load. */
    public void beginLoad(Stamps.Watch watch) {
        beginRead();
        loading = watch;
    }

    /** Whether the outcome is from a read or load that began after this {@link System#nanoTime()}. */
    public boolean isNewerThan(long arrivedNanos) {
        return askedNanos - arrivedNanos > 0;
    }

    /** Gives the outcome or, at the deadline, one that has the follower load for itself. */
    public CompletableFuture<Outcome<V>> await(long deadlineNanos) {
        return outcome.copy()
                .completeOnTimeout(Outcome.unshared(false), deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
    }

    /** Releases the followers. Only the first call counts. */
    public void finish(Outcome<V> result) {
        inProgress.compute(key, (same, current) -> {
            finished = true;
            return equals(current) ? stillOvertaken() : current;
        });
        outcome.complete(result);
    }

    /**
     * The slower load that this one replaced goes back in the map while it runs. Otherwise a third load could start.
     */
    private @Nullable Flight<V> stillOvertaken() {
        return overtaken != null && overtaken.isRunning() ? overtaken : null;
    }

    /** False once it has finished or hangs. */
    private boolean isRunning() {
        return !finished && System.nanoTime() - joinableUntilNanos < 0;
    }

    private boolean isWorthJoining() {
        Stamps.Watch watch = loading;
        return contended || watch == null || watch.isIntact();
    }
}
