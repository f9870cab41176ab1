package dev.weir.internal.async;

import java.util.concurrent.Executor;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Adds a thread whenever none is idle, and queues only once it has them all. The JDK's pool queues first, so users'
 * methods that wait for one another would starve the tasks that they wait for.
 */
final class GrowingPool implements Executor {

    private static final int MAX_THREADS = 1000;
    private static final int MAX_TASKS = 100_000;

    private final Semaphore room = new Semaphore(MAX_TASKS);
    private final ThreadPoolExecutor pool;

    GrowingPool(String threadNamePrefix) {
        ThreadFactory threads = Threads.daemons(threadNamePrefix);
        HandOff queue = new HandOff();
        pool = new ThreadPoolExecutor(0, MAX_THREADS, 10, TimeUnit.SECONDS, queue, threads, (task, full) -> {
            if (full.isShutdown()) {
                throw new RejectedExecutionException("Weir has been shut down");
            }
            queue.put(task);
        });
    }

    @Override
    public void execute(Runnable task) {
        if (!room.tryAcquire()) {
            throw new RejectedExecutionException(MAX_TASKS + " asynchronous calls are running or waiting already");
        }
        pool.execute(() -> {
            try {
                task.run();
            } finally {
                room.release();
            }
        });
    }

    void shutdown() {
        pool.shutdown();
    }

    private static final class HandOff extends LinkedTransferQueue<Runnable> {
        private static final long serialVersionUID = 1L;

        @Override
        public boolean offer(Runnable task) {
            return tryTransfer(task);
        }
    }
}
