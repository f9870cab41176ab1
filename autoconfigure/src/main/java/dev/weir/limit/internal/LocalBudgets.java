package dev.weir.limit.internal;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.weir.limit.Algorithm;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Rules while Redis cannot, by each limit's failure policy. For {@code LOCAL} it keeps a funnel per key, which outlasts
 * an outage so that a flapping Redis does not hand out a fresh burst each time.
 */
final class LocalBudgets {

    private static final int MAX_KEYS = 100_000;

    private record Funnel(double level, long micros) {}

    private final Cache<String, Funnel> funnels =
            Caffeine.newBuilder().maximumSize(MAX_KEYS).executor(Runnable::run).build();
    private final @Nullable Clock testClock;

    LocalBudgets(@Nullable Clock testClock) {
        this.testClock = testClock;
    }

    /** With {@code take}, it makes all the charges or none. */
    synchronized List<Ruling> rule(List<Charge> charges, boolean take) {
        long now = now();
        List<Ruling> rulings = new ArrayList<>(charges.size());
        for (Charge charge : charges) {
            rulings.add(
                    switch (charge.limit().policy().onRedisFailure()) {
                        case LOCAL -> judge(charge, level(charge, now));
                        case ALLOW -> Ruling.allowing(charge);
                        case DENY -> Ruling.denying(charge);
                    });
        }
        if (take && rulings.stream().noneMatch(Ruling::refuses)) {
            rulings.replaceAll(ruling -> ruling.source() == Ruling.Source.LOCAL && ruling.fits()
                    ? describe(
                            ruling.charge(),
                            0,
                            ruling.delay(),
                            add(ruling.charge(), ruling.charge().cost(), now))
                    : ruling);
        }
        return rulings;
    }

    synchronized void settle(Charge charge, long change) {
        add(charge, change, now());
    }

    void reset(String key) {
        funnels.invalidate(key);
    }

    void resetAll() {
        funnels.invalidateAll();
    }

    private static Ruling judge(Charge charge, double level) {
        LimitSpec spec = charge.spec();
        if (charge.cost() > spec.size()) {
            return describe(charge, Ruling.NEVER, 0, level);
        }
        long overflow = spec.microsFor(Math.max(level + charge.cost() - spec.size(), 0));
        boolean paced = spec.algorithm() == Algorithm.LEAKY_BUCKET && charge.maxWaitMicros() > 0;
        long delay = paced ? spec.microsFor(level) : overflow;
        return describe(charge, Math.max(paced ? overflow : 0, delay - charge.maxWaitMicros()), delay, level);
    }

    private static Ruling describe(Charge charge, long retry, long delay, double level) {
        LimitSpec spec = charge.spec();
        long remaining = Math.max(spec.size() - (long) Math.ceil(level), 0);
        long untilMore = spec.microsFor(Math.min(level + remaining + 1 - spec.size(), level));
        return new Ruling(charge, Ruling.Source.LOCAL, retry, delay, remaining, spec.microsFor(level), untilMore, null);
    }

    private double add(Charge charge, long permits, long now) {
        double level = Math.max(level(charge, now) + permits, 0);
        funnels.put(charge.key(), new Funnel(level, now));
        return level;
    }

    private double level(Charge charge, long now) {
        Funnel funnel = funnels.getIfPresent(charge.key());
        if (funnel == null) {
            return 0;
        }
        double elapsed = (double) Math.max(now - funnel.micros(), 0);
        return Math.max(
                funnel.level() - elapsed * charge.spec().count() / charge.spec().periodMicros(), 0);
    }

    private long now() {
        return testClock != null ? RedisBudgets.micros(testClock.instant()) : System.nanoTime() / 1000;
    }
}
