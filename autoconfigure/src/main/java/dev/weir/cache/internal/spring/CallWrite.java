package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.tx.Write;
import dev.weir.cache.internal.tx.Writes;
import dev.weir.internal.async.Futures;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import reactor.util.context.ContextView;

/** The evictions and puts of one call through Spring's interceptor. Spring makes them one by one, and they are sent together. */
final class CallWrite {

    private static final ThreadLocal<Integer> PUTS_ON_THREAD = ThreadLocal.withInitial(() -> 0);

    private @Nullable Write write;
    private List<InvalidationTarget> expected = List.of();
    private final List<InvalidationTarget> evictedFirst = new ArrayList<>();
    private boolean refills;
    private volatile long beganNanos = System.nanoTime();

    /** A method that {@code refills} its cache after {@code beforeInvocation} must not have that undone. */
    CallWrite(boolean refills) {
        this.refills = refills;
    }

    static void notePut() {
        PUTS_ON_THREAD.set(PUTS_ON_THREAD.get() + 1);
    }

    static int putsOnThread() {
        return PUTS_ON_THREAD.get();
    }

    synchronized void noteRefill() {
        refills = true;
    }

    /** See {@link Write#guard}. */
    CompletableFuture<?> guard(
            Writes writes,
            List<InvalidationTarget> expected,
            List<InvalidationTarget> possible,
            boolean plain,
            boolean suspends,
            ContextView context) {
        Write begun = writes.begin(context);
        synchronized (this) {
            this.write = begun;
            this.expected = expected;
        }
        return begun.guard(expected, possible, plain, suspends).thenRun(this::restart);
    }

    /** The call's own eviction does not overtake its put, as the method starts after it. */
    synchronized CompletableFuture<?> evictFirst(Writes writes, List<InvalidationTarget> targets) {
        evictedFirst.addAll(targets);
        return writes.invalidateNowAndAtEnd(targets).thenRun(this::restart);
    }

    private void restart() {
        beganNanos = System.nanoTime();
    }

    void evict(Writes writes, List<InvalidationTarget> targets, ContextView context) {
        afterMethod(writes, context).invalidate(targets);
    }

    void put(CoreKey entry, @Nullable Object value, ContextView context) {
        entry.cache().putResult(entry.key(), value, afterMethod(entry.cache().writes(), context), beganNanos);
    }

    private synchronized Write afterMethod(Writes writes, ContextView context) {
        if (write == null) {
            write = writes.begin(context);
        }
        repeatEvictions(write);
        return write;
    }

    private void repeatEvictions(Write open) {
        if (!refills) {
            open.invalidate(evictedFirst);
        }
        evictedFirst.clear();
    }

    /** Spring evicts nothing if the method throws, although it may have written first. */
    synchronized CompletableFuture<?> end(@Nullable Throwable error) {
        if (write == null) {
            return Futures.DONE;
        }
        repeatEvictions(write);
        if (error != null) {
            write.invalidate(expected);
        }
        return write.end(error);
    }
}
