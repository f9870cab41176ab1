package dev.weir.cache.internal.tx;

import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.Writers;
import dev.weir.cache.internal.remote.Invalidator;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.transaction.TransactionSystemException;

/**
 * Repeats the invalidations of a write whose end cannot be seen, such as one that was cancelled or whose commit got no
 * answer. It may still take effect, so they are made again at growing intervals, for about half a minute.
 */
final class Repeats {

    private static final long FIRST_MILLIS = 50;
    private static final long LONGEST_MILLIS = 13_000;

    /** Past this many writes in doubt, the next is not repeated. */
    private static final int MAX_WRITES = 10_000;

    /** The SQL states of a lost connection, and of a server that is shutting down or has cancelled the statement. */
    private static final Pattern LOST_ANSWER = Pattern.compile("08.*|57.*|null");

    private final Invalidator invalidator;
    private final ScheduledExecutorService timer;
    private final Semaphore room = new Semaphore(MAX_WRITES);

    Repeats(Invalidator invalidator, ScheduledExecutorService timer) {
        this.invalidator = invalidator;
        this.timer = timer;
    }

    /** Runs {@code atEnd} after the last repeat, which with no targets is at once. */
    void repeat(List<InvalidationTarget> targets, Runnable atEnd) {
        if (targets.isEmpty() || !room.tryAcquire()) {
            atEnd.run();
        } else {
            after(FIRST_MILLIS, targets, atEnd);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void after(long millis, List<InvalidationTarget> targets, Runnable atEnd) {
        if (millis > LONGEST_MILLIS) {
            room.release();
            atEnd.run();
            return;
        }
        Runnable again = () -> invalidator
                .invalidate(targets, Writers.ANY)
                .whenComplete((done, failure) -> after(2 * millis, targets, atEnd));
        try {
            timer.schedule(again, millis, TimeUnit.MILLISECONDS);
        } catch (RejectedExecutionException closed) {
            // The guards stay, so other nodes carry on.
        }
    }

    /** True after a cancellation, or when the database's answer was lost. With no connection, nothing was written. */
    static boolean mayStillTakeEffect(Throwable error) {
        if (!(error instanceof DataAccessException
                || error instanceof TransactionSystemException
                || error instanceof SQLException)) {
            return error instanceof CancellationException || error instanceof InterruptedException;
        }
        Throwable root = NestedExceptionUtils.getMostSpecificCause(error);
        return !error.getClass().getSimpleName().equals("CannotGetJdbcConnectionException")
                && (root instanceof IOException
                        || (root instanceof SQLException sql
                                ? LOST_ANSWER
                                        .matcher(String.valueOf(sql.getSQLState()))
                                        .matches()
                                : error instanceof DataAccessResourceFailureException));
    }
}
