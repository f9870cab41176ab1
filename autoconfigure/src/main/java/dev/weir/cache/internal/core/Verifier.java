package dev.weir.cache.internal.core;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.Writers;
import dev.weir.cache.internal.remote.Backend;
import dev.weir.cache.internal.remote.Invalidator;
import dev.weir.internal.async.Continuations;
import dev.weir.internal.async.Futures;
import dev.weir.internal.config.Names;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Picks the hits that {@code verify} checks, and decides whether a difference that a {@link Verification} finds is a
 * stale entry.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for a verdict.
final class Verifier implements AutoCloseable {

    private static final Log LOG = LogFactory.getLog(Verifier.class);

    /** Few, as each may take a connection from the application's pool. */
    private static final int THREADS = 2;

    private static final int MAX_SUSPECTS = 1_000;

    /** How long an invalidation's message may take to arrive. */
    private static final long MESSAGE_MILLIS = 1_000;

    /** Writes in progress are awaited for at most this many times {@link #MESSAGE_MILLIS}. */
    private static final int MOST_WAITS = 10;

    private static final ThreadLocal<Boolean> RUNNING = ThreadLocal.withInitial(() -> false);

    private final Refresher background;
    private final KeyLayout layout;
    private final Invalidator invalidator;
    private final ScheduledExecutorService timer;

    /** The keys that differ, and wait for their verdict. */
    private final Set<LocalKey<?>> suspects = ConcurrentHashMap.newKeySet();

    Verifier(Continuations continuations, Backend backend, ScheduledExecutorService timer) {
        this.background = new Refresher("verify", "cannot be verified in the background", THREADS, continuations);
        this.layout = backend.layout();
        this.invalidator = backend.invalidator();
        this.timer = timer;
    }

    /** Whether the call that this thread makes again is to verify its entry, and not to refresh it. */
    static boolean isRunning() {
        return RUNNING.get();
    }

    boolean picks(CachePolicy policy) {
        return policy.verify() > 0 && ThreadLocalRandom.current().nextDouble() < policy.verify() && !isRunning();
    }

    /** Takes a hit, and submits it if it is picked. A background call's own hit is never picked. */
    void offer(NamedCache cache, LocalKey<?> key, Loader.Role role, @Nullable Runnable again) {
        if (role != Loader.Role.REFRESHER && picks(cache.policyOf(key))) {
            submit(cache, key, again);
        }
    }

    /** Call it on a thread that has the caller's context. {@code again} is null for a call that cannot be repeated. */
    void submit(NamedCache cache, LocalKey<?> key, @Nullable Runnable again) {
        if (again != null && background.reaches(cache) && !suspects.contains(key)) {
            background.submit(cache, key, () -> {
                RUNNING.set(true);
                try {
                    again.run();
                } finally {
                    RUNNING.remove();
                }
            });
        }
    }

    /**
     * Takes an entry that differs from what its method gives now. A write commits before it invalidates, so the entry
     * is stale only if it is still valid once the writes in progress have ended and their messages have come.
     */
    void suspect(NamedCache cache, LocalKey<?> key, LocalEntry<?> entry) {
        if (suspects.size() < MAX_SUSPECTS && suspects.add(key)) {
            awaitWrites(entry, MOST_WAITS)
                    .thenRunAsync(() -> judge(cache, entry), this::later)
                    .whenComplete((done, failure) -> suspects.remove(key));
        }
    }

    private CompletableFuture<Boolean> awaitWrites(LocalEntry<?> entry, int waitsLeft) {
        return invalidator
                .isGuarded(entry.address())
                .thenCompose(guarded -> guarded && waitsLeft > 0 && entry.isValidFor(List.of())
                        ? Futures.DONE.thenComposeAsync(done -> awaitWrites(entry, waitsLeft - 1), this::later)
                        : completedFuture(true));
    }

    private void later(Runnable step) {
        timer.schedule(step, MESSAGE_MILLIS, TimeUnit.MILLISECONDS);
    }

    /**
     * Invalidates a stale entry. It does not store the new value, which may have been loaded without a context of the
     * caller's, such as a tenant's database.
     */
    private void judge(NamedCache cache, LocalEntry<?> entry) {
        if (invalidator.isChannelUp() && entry.isValidFor(List.of())) {
            LOG.warn("Cache '" + Names.printable(cache.name()) + "' had a stale entry for the key "
                    + Names.printable(cache.uses().shownKey(layout.keyIn(entry.address())))
                    + ": its method gives another value now, and nothing has invalidated it."
                    + " If the method needs a thread-local, carry that with a TaskDecorator bean");
            invalidator
                    .invalidate(List.of(layout.entry(entry.address())), Writers.ANY)
                    .whenComplete((done, failure) -> cache.stats().verifiedStale.increment());
        }
    }

    @Override
    public void close() {
        background.close();
    }
}
