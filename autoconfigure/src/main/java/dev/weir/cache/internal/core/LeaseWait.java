package dev.weir.cache.internal.core;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** One caller's wait for a load on another node. It polls Redis at growing intervals. */
final class LeaseWait {

    private static final long FIRST_POLL_MILLIS = 4;
    private static final long LONGEST_POLL_MILLIS = 50;

    /** A busy node whose loads store nothing can take the lease again and again before a waiter sees it free. */
    private static final int MOST_HOLDERS = 2;

    private long pollMillis = FIRST_POLL_MILLIS;
    private String lastHolder = "";
    private int holders;

    /** Takes the token of the lease that was found. Returns false if the caller is to load for itself. */
    boolean goesOn(String holder, long deadlineNanos) {
        if (!holder.equals(lastHolder)) {
            lastHolder = holder;
            holders++;
        }
        return holders <= MOST_HOLDERS && System.nanoTime() - deadlineNanos < 0;
    }

    CompletableFuture<?> pause() {
        long millis = pollMillis;
        pollMillis = Math.min(LONGEST_POLL_MILLIS, 2 * millis);
        return new CompletableFuture<Boolean>().completeOnTimeout(true, millis, TimeUnit.MILLISECONDS);
    }
}
