package dev.weir.limit.internal.decision;

import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/**
 * One call's place under a concurrency bound. It is made before Redis is asked, so a call that is cancelled while the
 * answer is on its way can still give it up.
 */
public final class Permit {

    private static final String NODE = HexFormat.of().toHexDigits(new SecureRandom().nextLong());
    private static final AtomicLong COUNT = new AtomicLong();

    private final String id = NODE + ":" + COUNT.incrementAndGet();
    private volatile boolean ended;
    private volatile BooleanSupplier isOver = () -> false;

    /** Returns its member in Redis's sorted set. */
    public String id() {
        return id;
    }

    /** Notes that its call is over. */
    public void end() {
        ended = true;
    }

    /** Gives a way to find out that its call is over, for when nobody reports that. It is asked before each renewal. */
    public void endsWhen(BooleanSupplier callIsOver) {
        isOver = callIsOver;
    }

    public boolean isOver() {
        return isOver.getAsBoolean();
    }

    public boolean hasEnded() {
        return ended;
    }
}
