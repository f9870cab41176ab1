package dev.weir.benchmarks.faults;

import dev.weir.limit.Algorithm;
import dev.weir.limit.Decision;
import dev.weir.limit.Limit;
import dev.weir.limit.RateLimiters;
import dev.weir.testing.App;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/**
 * Spends small budgets that do not refill, on all five algorithms, and checks what Redis allowed: never more than the
 * budget, and all of it if nothing went wrong while it was in use. Each second has a fresh budget per algorithm.
 */
final class LimitLedger {

    private static final int BUDGET = 40;

    private static final class Account {
        final int lossesAtStart;
        final long day = today();
        final AtomicInteger allowed = new AtomicInteger();
        volatile int lossesAtEnd;
        volatile boolean refused;
        volatile boolean degraded;

        Account(int losses) {
            lossesAtStart = losses;
        }
    }

    private final Map<String, Account> accounts = new ConcurrentHashMap<>();
    /** Rises as Redis begins to lose its data and again when it has, so it is odd in between. */
    private final AtomicInteger losses = new AtomicInteger();

    final LongAdder decisions = new LongAdder();
    final LongAdder degraded = new LongAdder();

    private static long today() {
        return Duration.ofMillis(System.currentTimeMillis()).toDays();
    }

    /** Runs a fault that empties one server, which makes each budget on it new. */
    void losingData(Runnable fault) {
        losses.incrementAndGet();
        fault.run();
        losses.incrementAndGet();
    }

    void spend(App node, Algorithm algorithm) {
        String key = algorithm + "-" + Instant.now().getEpochSecond();
        Account account = accounts.computeIfAbsent(key, first -> new Account(losses.get()));
        Decision decision = node.get(RateLimiters.class)
                .of(algorithm.name(), Limit.of(BUDGET, Duration.ofDays(1)).withAlgorithm(algorithm))
                .tryAcquire(key);
        decisions.increment();
        synchronized (account) {
            // Midnight starts a new window, which counts as a loss.
            account.lossesAtEnd = losses.get() + (account.day == today() ? 0 : 2);
        }
        if (decision.degraded()) {
            degraded.increment();
            account.degraded = true;
        } else if (decision.allowed()) {
            account.allowed.incrementAndGet();
        } else {
            account.refused = true;
        }
    }

    /** Throws if a promise was broken. Returns a summary. */
    String audit() {
        int exact = 0;
        for (Map.Entry<String, Account> entry : accounts.entrySet()) {
            Account account = entry.getValue();
            int lost = (account.lossesAtEnd + 1) / 2 - account.lossesAtStart / 2;
            boolean undisturbed = lost == 0 && !account.degraded && account.refused;
            int allowed = account.allowed.get();
            if (allowed > BUDGET * (1 + lost) || (undisturbed && allowed != BUDGET)) {
                throw new AssertionError(entry.getKey() + " allowed " + allowed + " of " + BUDGET + ", across " + lost
                        + " losses of data");
            }
            exact += undisturbed ? 1 : 0;
        }
        return String.format(
                Locale.ROOT,
                "%,d decisions (%,d degraded); none of %,d budgets was exceeded, and the %,d that ran out undisturbed"
                        + " were spent exactly",
                decisions.sum(),
                degraded.sum(),
                accounts.size(),
                exact);
    }
}
