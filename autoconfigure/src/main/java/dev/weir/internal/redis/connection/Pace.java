package dev.weir.internal.redis.connection;

/** How quickly the server of one connection answers. It decides how calls are batched, and how long they may queue. */
public final class Pace {

    private static final long NEAR_NANOS = 250_000;
    private static final long SLOW_NANOS = 5_000_000;

    private final Deadlines deadlines;
    private volatile boolean wasNear;
    private volatile boolean slow;
    private volatile long lastAnswer;

    Pace(Deadlines deadlines) {
        this.deadlines = deadlines;
    }

    /** Whether round trips are short: one on this connection took under 250 µs, and the latest at most 5 ms. */
    public boolean isNear() {
        return wasNear && !slow;
    }

    /** Returns when the server last showed that it serves calls, on the clock of {@link Deadlines}. */
    public long lastAnswer() {
        return lastAnswer;
    }

    /**
     * Records a round trip. A reply that took longer than the timeout does not move {@link #lastAnswer}, or a server
     * that is too slow would keep queued calls waiting. A large reply does, as its time went into the transfer.
     *
     * @param sentAt when the request was sent, on the clock of {@link Deadlines}
     */
    public void answered(long nanos, long sentAt, boolean large) {
        if (nanos < NEAR_NANOS) {
            wasNear = true;
        }
        slow = nanos > SLOW_NANOS;
        long now = deadlines.now();
        if (large || now - sentAt < deadlines.timeout().toNanos()) {
            lastAnswer = now;
        }
    }

    /** A new connection may lead to another machine. */
    void forgetDistance() {
        wasNear = false;
    }
}
