package dev.weir.limit.internal;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/**
 * Repeats a refusal for up to 100 ms, so that a flood barely reaches Redis.
 *
 * <p>It remembers whole calls: one limit's refusal alone would give too early a {@code retryAfter} when another limit
 * of the call needs longer. A refusal holds from when its script was sent, and its times count down from when the reply
 * came, so both err on the safe side. A reset or refund bumps a stamp, which also voids refusals still in flight.
 */
final class RefusalMemory {

    private static final long LONGEST_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    /** From this age one caller asks Redis again, so that the rest of a flood need not when the memory ends. */
    private static final long RENEW_NANOS = TimeUnit.MILLISECONDS.toNanos(90);

    private static final int MAX_CALLS = 10_000;
    private static final int STAMPS = 4096;

    private record Refusal(
            List<Ruling> rulings, long stamp, long sent, long received, long holdsNanos, AtomicBoolean renewing) {}

    private final Cache<Object, Refusal> refusals =
            Caffeine.newBuilder().maximumSize(MAX_CALLS).executor(Runnable::run).build();
    private final AtomicLongArray stamps = new AtomicLongArray(STAMPS);

    /** Returns a number that changes whenever permits come back to one of these keys by a local call. */
    long stamp(List<Charge> charges) {
        long sum = 0;
        for (Charge charge : charges) {
            sum += stamps.get(stripe(charge.key()));
        }
        return sum;
    }

    @Nullable
    Verdict recall(List<Charge> charges, long stamp, long now) {
        Object id = id(charges);
        Refusal refusal = refusals.getIfPresent(id);
        if (refusal == null) {
            return null;
        }
        long age = now - refusal.sent();
        if (age >= refusal.holdsNanos() || stamp != refusal.stamp()) {
            refusals.asMap().remove(id, refusal);
            return null;
        }
        List<Ruling> rulings = new ArrayList<>(charges.size());
        for (int i = 0; i < charges.size(); i++) {
            Ruling then = refusal.rulings().get(i);
            if (!covers(then.charge(), charges.get(i))) {
                return null;
            }
            rulings.add(later(then, charges.get(i), Math.max(now - refusal.received(), 0) / 1000));
        }
        if (age >= RENEW_NANOS
                && !refusal.renewing().get()
                && refusal.renewing().compareAndSet(false, true)) {
            return null;
        }
        return new Verdict(rulings);
    }

    void remember(List<Charge> charges, Verdict verdict, long stamp, long sent, long received) {
        long holds = 0;
        for (Ruling ruling : verdict.rulings()) {
            if (ruling.refuses()) {
                holds = Math.max(holds, ruling.retry() == Ruling.NEVER ? LONGEST_NANOS : ruling.retry() * 1000);
            }
        }
        holds = Math.min(holds, LONGEST_NANOS);
        refusals.put(id(charges), new Refusal(verdict.rulings(), stamp, sent, received, holds, new AtomicBoolean()));
    }

    void forget(String key) {
        stamps.incrementAndGet(stripe(key));
    }

    void forgetAll() {
        for (int i = 0; i < STAMPS; i++) {
            stamps.incrementAndGet(i);
        }
    }

    private static boolean covers(Charge refused, Charge asked) {
        boolean sameWait = asked.maxWaitMicros() == refused.maxWaitMicros();
        boolean sameOrMore =
                asked.maxWaitMicros() == 0 ? asked.cost() >= refused.cost() : asked.cost() == refused.cost();
        return sameWait && sameOrMore && asked.spec().equals(refused.spec());
    }

    private static Ruling later(Ruling then, Charge charge, long elapsed) {
        long retry = charge.cost() == then.charge().cost() ? then.retry() : retryForMore(then, charge);
        return new Ruling(
                charge,
                then.source(),
                retry > 0 ? Math.max(retry - elapsed, 1) : retry,
                0,
                then.remaining(),
                Math.max(then.untilFull() - elapsed, 0),
                Math.max(then.untilMore() - elapsed, 0),
                null);
    }

    /** This is exact for a bucket and a fixed window, and may be late for the sliding algorithms. */
    private static long retryForMore(Ruling then, Charge charge) {
        LimitSpec spec = charge.spec();
        if (charge.cost() > spec.size()) {
            return Ruling.NEVER;
        }
        if (charge.cost() <= then.remaining()) {
            return 0;
        }
        return spec.isBucket()
                ? then.untilMore() + spec.microsFor((double) (charge.cost() - then.remaining() - 1))
                : then.untilFull();
    }

    private static Object id(List<Charge> charges) {
        return charges.size() == 1
                ? charges.get(0).key()
                : charges.stream().map(Charge::key).toList();
    }

    private static int stripe(String key) {
        return key.hashCode() & (STAMPS - 1);
    }
}
