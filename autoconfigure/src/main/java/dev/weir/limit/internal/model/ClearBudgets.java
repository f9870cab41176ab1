package dev.weir.limit.internal.model;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import dev.weir.internal.config.Durations;
import java.time.Duration;

/**
 * Carries budgets over from 0.2.0, which stored secret keys in clear and whose nodes may still run. Today such keys are
 * hashed.
 *
 * <p>While Redis has a budget under the clear key, a call must fit that one too, and is charged to both. This version
 * never begins such a budget, and deletes it once the hashed one has counted as much. Blocks and overrides under the
 * clear key count too. This class remembers which clear keys have no budget, so that calls stop asking for them.
 */
public final class ClearBudgets {

    private static final int MAX_CHECKED = 50_000;
    /** For this long after a start, an old node may still begin a budget in clear, so this node looks again. */
    private static final Duration LONGEST_DEPLOY = Duration.ofMinutes(30);

    private static final Duration RECHECK_AFTER = Duration.ofSeconds(10);

    private final long started = System.nanoTime();

    private final Cache<String, Boolean> unusedInClear = Caffeine.newBuilder()
            .maximumSize(MAX_CHECKED)
            .expireAfter(Expiry.<String, Boolean>creating((key, unused) ->
                    System.nanoTime() - started < LONGEST_DEPLOY.toNanos() ? RECHECK_AFTER : Durations.LONGEST))
            .executor(Runnable::run)
            .build();

    /** Takes the Redis key of a budget under a clear key. */
    public boolean mayBeInUse(String budgetKey) {
        return unusedInClear.getIfPresent(budgetKey) == null;
    }

    public void noteUnused(String budgetKey) {
        unusedInClear.put(budgetKey, true);
    }
}
