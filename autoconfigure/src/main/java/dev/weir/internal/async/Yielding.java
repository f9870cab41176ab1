package dev.weir.internal.async;

import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/**
 * What a blocking caller does before it parks for a reply. With more callers than cores, the kernel spends more on
 * putting each to sleep and waking it than Weir and Redis spend on its call. A caller that yields lets the others
 * run, and mostly finds its reply there when its turn comes again.
 *
 * <p>A yield's duration shows when that is no use. If it returns at once, no other thread wants the core, and going on
 * would only spin. If it takes a whole time slice, other threads are busy with work of their own, and a parked thread
 * would have been woken ahead of them; if that keeps happening, all callers leave off yielding for a while.
 *
 * <p>A caller yields 16 times at most. A virtual thread does not yield, as it parks without the kernel.
 */
public final class Yielding {

    static final int MOST_YIELDS = 16;

    /** After this many quick yields, a slow one is taken for a pause of the JVM or the machine. */
    static final int QUICK_YIELDS_PER_PAUSE = 256;

    private static final long UNCONTESTED_NANOS = TimeUnit.MICROSECONDS.toNanos(3);
    private static final long TIME_SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(2);
    private static final long LONGEST_REST_NANOS = TimeUnit.SECONDS.toNanos(1);
    /** After a slow yield, nobody yields for this many times its length, which bounds the time lost. */
    private static final int REST_PER_SLOW_YIELD = 25;

    @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the scheduler.
    private static final Yielding SHARED = new Yielding(System::nanoTime, Thread::yield);

    private final LongSupplier nanos;
    private final Runnable giveWay;
    private volatile long restsUntil;

    // Races on these two only make a rest begin a little sooner or later.
    private volatile long lastSlowYieldEnded;
    private int quickYields;

    Yielding(LongSupplier nanos, Runnable giveWay) {
        this.nanos = nanos;
        this.giveWay = giveWay;
        this.restsUntil = nanos.getAsLong();
        this.lastSlowYieldEnded = restsUntil;
    }

    /** Returns true once {@code ready} does, or false when the caller had better park. */
    public static boolean until(BooleanSupplier ready) {
        return !isVirtualThread() && SHARED.yieldUntil(ready);
    }

    /** Java 17 has no {@code Thread.isVirtual}. */
    private static boolean isVirtualThread() {
        return Thread.currentThread().getClass().getName().equals("java.lang.VirtualThread");
    }

    boolean yieldUntil(BooleanSupplier ready) {
        if (ready.getAsBoolean()) {
            return true;
        }
        long before = nanos.getAsLong();
        for (int i = 0; i < MOST_YIELDS && before - restsUntil >= 0; i++) {
            giveWay.run();
            long after = nanos.getAsLong();
            long took = after - before;
            if (took > TIME_SLICE_NANOS) {
                noteSlowYield(before, after);
            } else if (quickYields < QUICK_YIELDS_PER_PAUSE) {
                quickYields++;
            }
            if (ready.getAsBoolean()) {
                return true;
            }
            if (took < UNCONTESTED_NANOS) {
                return false;
            }
            before = after;
        }
        return false;
    }

    /** One pause slows every yield that is under way, so those that overlap count once. */
    private void noteSlowYield(long began, long ended) {
        if (began - lastSlowYieldEnded < 0) {
            return;
        }
        lastSlowYieldEnded = ended;
        if (quickYields < QUICK_YIELDS_PER_PAUSE) {
            restsUntil = ended + Math.min(REST_PER_SLOW_YIELD * (ended - began), LONGEST_REST_NANOS);
        }
        quickYields = 0;
    }
}
