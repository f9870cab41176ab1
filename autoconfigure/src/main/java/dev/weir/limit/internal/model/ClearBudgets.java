package dev.weir.limit.internal.model;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import dev.weir.internal.config.Durations;
import java.time.Duration;

/**
 * The keys of a limit that may be credentials, and are therefore stored and shown only as hashes.
 *
 * <p>Earlier versions stored them in clear, and their nodes may still run. So while a budget under the clear key is in use,
 * a call must fit that one too, and is charged to both. No such budget is ever begun, and it is deleted once the hashed
 * one has caught up with it.
 */
public final class ClearBudgets {

    private static final int MAX_CHECKED = 50_000;
    /** A node that has just started looks again and again, as older ones may begin such a budget. Later it looks once. */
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
