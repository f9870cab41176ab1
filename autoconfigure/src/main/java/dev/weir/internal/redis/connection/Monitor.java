package dev.weir.internal.redis.connection;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * The one thread on which connections, breakers and the topology change, so that they need no locks. It never waits for
 * Redis. Work that is handed to it after it has closed is dropped.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Every task logs its own failure.
public final class Monitor implements Executor {

    public static final Log LOG = LogFactory.getLog("dev.weir.redis");

    private final ScheduledThreadPoolExecutor executor =
            new ScheduledThreadPoolExecutor(1, daemons("monitor"), new ThreadPoolExecutor.DiscardPolicy());

    static ThreadFactory daemons(String job) {
        return new DefaultThreadFactory("weir-redis-" + job, true);
    }

    @Override
    public void execute(Runnable task) {
        executor.execute(logged(task));
    }

    public void after(Duration delay, Runnable task) {
        executor.schedule(logged(task), delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    public void every(Duration period, Runnable task) {
        executor.scheduleWithFixedDelay(logged(task), 0, period.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** Runs {@code then} on this thread once the future is done. */
    public <T> void when(CompletableFuture<T> future, BiConsumer<T, @Nullable Throwable> then) {
        future.whenComplete((value, failure) -> execute(() -> then.accept(value, failure)));
    }

    private static Runnable logged(Runnable task) {
        return () -> {
            try {
                task.run();
            } catch (RuntimeException | Error e) {
                // Anything that escaped, such as a passing lack of memory, would end a periodic task for good.
                LOG.error("A background task of Weir's Redis connection failed", e);
            }
        };
    }

    public void close() {
        executor.shutdownNow();
        try {
            executor.awaitTermination(5, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
