package dev.weir.benchmarks;

import static dev.weir.benchmarks.Workload.check;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.IntFunction;

/** Keeps a number of asynchronous calls under way. A call returns once it has begun, and so waits for an earlier one to end. */
final class InFlight implements Workload {

    private final Workload limiter;
    private final IntFunction<CompletableFuture<Boolean>> start;
    private final int calls;
    private final Semaphore room;
    private final LongAdder notAllowed = new LongAdder();

    /** {@code limiter} does the checks, and is closed with this. */
    InFlight(int calls, Workload limiter, IntFunction<CompletableFuture<Boolean>> start) {
        this.limiter = limiter;
        this.start = start;
        this.calls = calls;
        this.room = new Semaphore(calls);
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored")
    public boolean call(int key) {
        room.acquireUninterruptibly();
        start.apply(key).whenComplete((allowed, failure) -> {
            if (failure != null || !allowed) {
                notAllowed.increment();
            }
            room.release();
        });
        return true;
    }

    @Override
    public void begin() {
        drain();
        limiter.begin();
    }

    @Override
    public void verify(Window window) {
        drain();
        check(notAllowed.sum() == 0, notAllowed + " calls failed or were refused");
        limiter.verify(window);
    }

    private void drain() {
        room.acquireUninterruptibly(calls);
        room.release(calls);
    }

    @Override
    public void close() {
        limiter.close();
    }
}
