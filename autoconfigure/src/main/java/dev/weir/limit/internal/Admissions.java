package dev.weir.limit.internal;

import dev.weir.limit.internal.NamedLimit.Outcome;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.util.function.SingletonSupplier;

/**
 * Lets calls in: asks the engine, waits as long as a call may, and counts the outcome. Annotations, path rules and the
 * injected API all come through here, blocking or not.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback completes the future that is returned.
public final class Admissions implements AutoCloseable {

    /** Leaves no time to wait, but keeps a funnel's spacing, which 0 would not. */
    private static final long NO_TIME_LEFT = 1;

    private final SingletonSupplier<LimitEngine> engine;
    private final ScheduledThreadPoolExecutor timer;
    private final Map<Object, CompletableFuture<Verdict>> waiting = new ConcurrentHashMap<>();

    /** With Weir turned off there is no engine, and no charge to ask for it. */
    public Admissions(Supplier<LimitEngine> engine) {
        this.engine = SingletonSupplier.of(engine);
        CustomizableThreadFactory threads = new CustomizableThreadFactory("weir-wait-");
        threads.setDaemon(true);
        this.timer = new ScheduledThreadPoolExecutor(1, threads);
        timer.setRemoveOnCancelPolicy(true);
    }

    LimitEngine engine() {
        return engine.obtain();
    }

    /** Blocks until the call may go ahead or is refused. */
    public Verdict admitBlocking(List<Charge> charges) {
        CompletableFuture<Verdict> verdict = admit(charges);
        return firstThatWaits(charges) == null ? Futures.join(verdict) : Futures.joinInterruptibly(verdict);
    }

    /** Completes, on a thread of Weir's, when the call may go ahead or is refused. Cancelling it ends a wait. */
    public CompletableFuture<Verdict> admit(List<Charge> charges) {
        Charge waits = firstThatWaits(charges);
        if (waits == null) {
            return engine().take(charges).thenApply(Admissions::count);
        }
        Semaphore room = waits.limit().waitingRoom();
        if (!room.tryAcquire()) {
            return engine().take(after(charges, Long.MAX_VALUE)).thenApply(Admissions::count);
        }
        CompletableFuture<Verdict> result = new CompletableFuture<>();
        Object ticket = new Object();
        waiting.put(ticket, result);
        result.whenComplete((verdict, failure) -> {
            waiting.remove(ticket);
            room.release();
        });
        attempt(charges, charges, System.nanoTime(), result);
        return result;
    }

    private void attempt(List<Charge> asked, List<Charge> now, long start, CompletableFuture<Verdict> result) {
        engine().take(now).whenComplete((verdict, failure) -> {
            if (failure != null) {
                result.completeExceptionally(failure);
            } else if (verdict.allowed()) {
                count(verdict);
                schedule(delay(verdict), () -> result.complete(verdict), result);
            } else {
                long retry = worthWaiting(verdict);
                if (retry == 0) {
                    result.complete(count(verdict));
                } else {
                    Runnable again =
                            () -> attempt(asked, after(asked, (System.nanoTime() - start) / 1000), start, result);
                    schedule(retry, again, result);
                }
            }
        });
    }

    private void schedule(long micros, Runnable step, CompletableFuture<Verdict> result) {
        if (micros == 0) {
            step.run();
            return;
        }
        try {
            Future<?> scheduled = timer.schedule(step, micros, TimeUnit.MICROSECONDS);
            result.whenComplete((verdict, failure) -> scheduled.cancel(false));
        } catch (RejectedExecutionException closed) {
            result.cancel(false);
        }
    }

    private static long delay(Verdict verdict) {
        return verdict.rulings().stream().mapToLong(Ruling::delay).max().orElse(0);
    }

    /** Returns when to ask again, or 0 for never. A bucket has already allowed for the wait; a window has not. */
    private static long worthWaiting(Verdict verdict) {
        long longest = 0;
        for (Ruling ruling : verdict.rulings()) {
            if (ruling.refuses()) {
                boolean window = ruling.source() == Ruling.Source.REDIS
                        && !ruling.charge().spec().isBucket();
                if (!window
                        || ruling.retry() == Ruling.NEVER
                        || ruling.retry() > ruling.charge().maxWaitMicros()) {
                    return 0;
                }
                longest = Math.max(longest, ruling.retry());
            }
        }
        return longest;
    }

    private static List<Charge> after(List<Charge> charges, long waitedMicros) {
        return charges.stream()
                .map(charge -> charge.maxWaitMicros() == 0
                        ? charge
                        : charge.withMaxWait(Math.max(charge.maxWaitMicros() - waitedMicros, NO_TIME_LEFT)))
                .toList();
    }

    private static @Nullable Charge firstThatWaits(List<Charge> charges) {
        for (Charge charge : charges) {
            if (charge.maxWaitMicros() > 0) {
                return charge;
            }
        }
        return null;
    }

    /** A limit that had room for a call which another refused counts nothing. */
    private static Verdict count(Verdict verdict) {
        for (Ruling ruling : verdict.rulings()) {
            NamedLimit limit = ruling.charge().limit();
            if (ruling.source() != Ruling.Source.REDIS) {
                limit.record(Outcome.DEGRADED);
            } else if (!ruling.fits()) {
                limit.record(ruling.refuses() ? Outcome.REFUSED : Outcome.SHADOW);
            } else if (verdict.allowed()) {
                limit.record(Outcome.ALLOWED);
            }
        }
        return verdict;
    }

    @Override
    public void close() {
        timer.shutdownNow();
        waiting.values().forEach(result -> result.cancel(false));
    }
}
