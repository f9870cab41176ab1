package dev.weir.cache.internal.core;

import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.model.CacheSettings.Refresh;
import dev.weir.internal.aop.Call;
import dev.weir.internal.async.Continuations;
import dev.weir.internal.async.Threads;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Makes cached calls again in the background. One that finds no room is left to the entry's next reader. */
final class Refresher implements AutoCloseable {

    private static final int MAX_WAITING = 1_000;

    private final ThreadPoolExecutor pool;

    private final String job;
    private final String withoutContext;

    private final Set<LocalKey<?>> submitted = ConcurrentHashMap.newKeySet();
    private final Set<NamedCache> leftToCallers = ConcurrentHashMap.newKeySet();
    private final Continuations continuations;

    /**
     * @param job what it does, as a verb
     * @param withoutContext says, in a warning, what becomes of a cache whose calls need their callers' threads
     */
    Refresher(String job, String withoutContext, int threads, Continuations continuations) {
        this.job = job;
        this.withoutContext = withoutContext;
        this.pool = new ThreadPoolExecutor(
                threads,
                threads,
                10,
                TimeUnit.SECONDS,
                new ArrayBlockingQueue<>(MAX_WAITING),
                Threads.daemons("weir-" + job + "-"));
        this.continuations = continuations;
        pool.allowCoreThreadTimeOut(true);
    }

    /** Whether a lookup leaves a cache's due entries to this. If not, it reloads them itself. */
    boolean serves(NamedCache cache, Loader.Role role) {
        return role != Loader.Role.REFRESHER && cache.policy().refresh() == Refresh.BACKGROUND && reaches(cache);
    }

    /** False once a call has shown that it needs its caller's thread. */
    boolean reaches(NamedCache cache) {
        return !leftToCallers.contains(cache);
    }

    /** Call it on a thread that has the caller's context. */
    void submit(NamedCache cache, LocalKey<?> key, Runnable again) {
        // Every caller comes here while the entry is due, and capturing a context runs the application's decorators.
        if (submitted.contains(key)) {
            return;
        }
        Runnable refresh = continuations.detach(() -> refresh(cache, key, again));
        if (submitted.add(key)) {
            try {
                pool.execute(() -> {
                    try {
                        refresh.run();
                    } finally {
                        submitted.remove(key);
                    }
                });
            } catch (RejectedExecutionException full) {
                submitted.remove(key);
            }
        }
    }

    private void refresh(NamedCache cache, LocalKey<?> key, Runnable again) {
        try {
            cache.requireScope(key.scope(), Call.NO_ARGUMENTS);
        } catch (IllegalStateException lost) {
            leaveToCallers(cache, lost);
            return;
        }
        try {
            again.run();
        } catch (LostContextException lost) {
            leaveToCallers(cache, lost);
        } catch (RuntimeException failure) {
            cache.warnOnce(job, "could not " + job + " an entry in the background", failure);
        }
    }

    private void leaveToCallers(NamedCache cache, IllegalStateException why) {
        leftToCallers.add(cache);
        cache.warnOnce(job + " context", withoutContext, why);
    }

    @Override
    public void close() {
        pool.shutdownNow();
    }
}
