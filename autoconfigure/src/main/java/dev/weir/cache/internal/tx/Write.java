package dev.weir.cache.internal.tx;

import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Threads;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.util.context.ContextView;

/**
 * One call that changes what is cached. It is guarded before its method runs, and collects its invalidations and puts.
 * At its end they are sent together, or left to its transaction.
 */
public final class Write {

    /** How long an asynchronous method's caller is kept waiting for the guard. */
    private static final long LONGEST_BLOCK_MILLIS = 50;

    private final Changes.Parts parts;
    private final UnitOfWork unit;
    private final Changes own;

    /** The last guard that an asynchronous caller waited for. While Redis has not answered it, no such caller waits. */
    private final AtomicReference<CompletableFuture<?>> slowGuard;

    private final @Nullable Transaction transaction;
    private final int suspensions;
    private volatile List<InvalidationTarget> possible = List.of();

    Write(Changes.Parts parts, UnitOfWork unit, AtomicReference<CompletableFuture<?>> slowGuard) {
        this.slowGuard = slowGuard;
        this.parts = parts;
        this.unit = unit;
        this.own = new Changes(parts, false);
        this.transaction =
                unit.transaction() == null ? null : unit.transaction().innermostOpen();
        this.suspensions = transaction == null ? 0 : transaction.suspensions();
    }

    public UnitOfWork unit() {
        return unit;
    }

    /** Whether its changes wait for a commit. */
    public boolean isInTransaction() {
        return transaction != null && !transaction.isSuspended();
    }

    /**
     * Records in Redis what the method is expected to invalidate, in case this node dies before it can. The future is
     * incomplete only on an event loop or in a coroutine. Any other caller waits here, so that the method keeps its
     * thread.
     *
     * @param possible clears that cover the keys which need {@code #result}. A transaction guards those keys themselves
     * @param plain whether the method's work ends when it returns
     */
    public CompletableFuture<?> guard(
            Collection<InvalidationTarget> expected,
            List<InvalidationTarget> possible,
            boolean plain,
            boolean suspends) {
        this.possible = possible;
        CompletableFuture<?> recorded = guard(expected, plain);
        if (plain || recorded.isDone()) {
            CallerThread.await(recorded);
        } else if (Threads.isEventLoop() || (suspends && !unit.writesOnThisThread())) {
            return recorded;
        } else if (Objects.requireNonNull(slowGuard.get()).isDone()) {
            CallerThread.await(recorded.thenApply(done -> true)
                    .completeOnTimeout(true, LONGEST_BLOCK_MILLIS, TimeUnit.MILLISECONDS));
            slowGuard.set(recorded);
        }
        return Futures.DONE;
    }

    private CompletableFuture<?> guard(Collection<InvalidationTarget> expected, boolean plain) {
        if (transaction != null && isInTransaction()) {
            AtomicReference<CompletableFuture<?>> recorded = new AtomicReference<>(Futures.DONE);
            if (plain && transaction.add(parts, changes -> recorded.set(changes.guard(expected)))) {
                return Objects.requireNonNull(recorded.get());
            }
            // The work may end inside the transaction or after it, so both moments get the invalidation.
            transaction.add(parts, changes -> changes.invalidate(expected));
            return own.guard(expected);
        }
        return own.guard(
                possible.isEmpty()
                        ? expected
                        : Stream.concat(expected.stream(), possible.stream()).toList());
    }

    /**
     * Runs the method, whose own calls then skip the entries that it is going to invalidate.
     *
     * @param method gets what a subscription to its result must have in its context
     */
    public <T> T run(List<InvalidationTarget> expected, ContextView context, Function<ContextView, T> method) {
        return new RunningWrite(parts, context, expected, possible).run(method);
    }

    public void invalidate(Collection<InvalidationTarget> targets) {
        own.invalidate(targets);
    }

    public void put(PendingPut put) {
        own.put(put);
    }

    /** Takes what the method threw, or null. */
    public CompletableFuture<?> end(@Nullable Throwable error) {
        boolean inDoubt = error != null && Repeats.mayStillTakeEffect(error);
        if (inDoubt) {
            own.invalidate(possible);
        }
        Transaction open = transaction == null ? null : transaction.innermostOpen();
        // The method ran partly outside its caller's transaction: in another, on another thread, or past its end.
        boolean leftIt = transaction != null
                && (transaction.suspensions() != suspensions
                        || !transaction.equals(open)
                        || (transaction.thread != null && !transaction.thread.equals(Thread.currentThread())));
        if (leftIt) {
            // It cannot be told which transaction a put's value belongs to.
            own.dropValues();
        }
        if (open != null) {
            open.add(parts, leftIt || inDoubt || open.isSuspended() ? own::repeatIn : own::moveTo);
        }
        return own.send(inDoubt);
    }
}
