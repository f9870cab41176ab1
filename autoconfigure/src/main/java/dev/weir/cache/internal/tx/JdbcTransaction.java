package dev.weir.cache.internal.tx;

import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.internal.async.CallerThread;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What one JDBC connection has done since its last commit, whether or not Spring manages the transaction. Its owner
 * calls it from one thread at a time.
 */
public final class JdbcTransaction {

    private static final ThreadLocal<List<JdbcTransaction>> OF_THREAD = ThreadLocal.withInitial(List::of);

    /** How many have written, in this JVM. While that is none, a hit need not look for its thread's. */
    private static final AtomicInteger WRITING = new AtomicInteger();

    final long beganNanos = System.nanoTime();

    private Consumer<Changes> repeatAtEnd = none -> {};
    private volatile @Nullable Changes changes;
    private volatile boolean ended;

    /** Returns those that this thread has used, and that have not ended. */
    static List<JdbcTransaction> open() {
        List<JdbcTransaction> known = OF_THREAD.get();
        for (JdbcTransaction each : known) {
            if (each.ended) {
                known = known.stream().filter(other -> !other.ended).toList();
                OF_THREAD.set(known);
                break;
            }
        }
        return known;
    }

    static boolean anyHasWritten() {
        return WRITING.get() > 0;
    }

    /** Call it before each statement, so that cached calls on this thread know of the transaction. */
    public void joinThread() {
        if (!OF_THREAD.get().contains(this)) {
            List<JdbcTransaction> all = new ArrayList<>(open());
            all.add(this);
            OF_THREAD.set(all);
        }
    }

    /** Notes a write, and guards it. {@code repeater} hands changes to the thread's transaction; see {@link #end}. */
    void write(Changes.Parts application, Consumer<Changes> repeater, List<InvalidationTarget> tables) {
        Changes own = changes;
        if (own == null) {
            repeatAtEnd = repeater;
            own = new Changes(application, true);
            changes = own;
            WRITING.incrementAndGet();
        }
        own.invalidate(tables);
    }

    /** Waits for the guards. Call it before anything that may commit. */
    public void beforeCommit() {
        Changes own = changes;
        if (own != null) {
            CallerThread.await(own.allGuards());
        }
    }

    /** Invalidates what has been written so far, and does so again at the end. */
    public void mayHaveCommitted() {
        Changes own = changes;
        if (own != null) {
            CallerThread.await(own.invalidateEarly());
        }
    }

    /**
     * Invalidates what has been written, whatever the outcome.
     *
     * @param failure what the last call on the connection threw
     * @param isKnownToEnd false if that was no commit or rollback. The real commit may then be that of the thread's
     *     transaction, as with JTA, so that repeats the invalidations
     */
    public void end(@Nullable Throwable failure, boolean isKnownToEnd) {
        ended = true;
        Changes own = changes;
        if (own == null) {
            return;
        }
        try {
            if (!isKnownToEnd) {
                repeatAtEnd.accept(own);
            }
            CallerThread.await(own.send(failure != null && Repeats.mayStillTakeEffect(failure)));
        } finally {
            WRITING.decrementAndGet();
        }
    }

    boolean hasWritten() {
        return changes != null && !ended;
    }

    boolean hasChanged(EntryAddress address) {
        Changes own = changes;
        return own != null && own.reach(address);
    }
}
