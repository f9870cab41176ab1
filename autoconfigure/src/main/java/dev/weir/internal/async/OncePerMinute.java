package dev.weir.internal.async;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Keeps a warning that every call could cause from flooding the log. */
public final class OncePerMinute {

    private final AtomicLong next = new AtomicLong(System.nanoTime());

    /** Returns true for the first caller, and then for one caller a minute. */
    public boolean isDue() {
        long now = System.nanoTime();
        long due = next.get();
        return now - due >= 0 && next.compareAndSet(due, now + TimeUnit.MINUTES.toNanos(1));
    }
}
