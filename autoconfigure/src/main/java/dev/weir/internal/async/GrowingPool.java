package dev.weir.internal.async;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Adds a thread whenever none is idle, and queues only once it has them all. The JDK's pool queues first, so users'
 * methods that wait for one another would starve the tasks that they wait for.
 *
 * <p>Waking a thread costs more than most tasks do, so only one is called at a time. It works until no task is left,
 * and calls the next thread before each task, in case that task blocks.
 */
final class GrowingPool implements Executor {

    private static final int MAX_THREADS = 1000;
    private static final int MAX_TASKS = 100_000;

    private final Semaphore room = new Semaphore(MAX_TASKS);
    private final Semaphore threads = new Semaphore(MAX_THREADS);
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean threadCalled = new AtomicBoolean();
    private final ThreadPoolExecutor pool;
    private volatile boolean shutDown;

    GrowingPool(String threadNamePrefix) {
        pool = new ThreadPoolExecutor(
                0,
                Integer.MAX_VALUE,
                10,
                TimeUnit.SECONDS,
                new SynchronousQueue<>(),
                Threads.daemons(threadNamePrefix));
    }

    @Override
    public void execute(Runnable task) {
        if (shutDown) {
            throw new RejectedExecutionException("Weir has been shut down");
        }
        if (!room.tryAcquire()) {
            throw new RejectedExecutionException(MAX_TASKS + " asynchronous calls are running or waiting already");
        }
        tasks.add(task);
        if (!callThread() && tasks.remove(task)) {
            room.release();
            throw new RejectedExecutionException("No thread could be started");
        }
    }

    /** Returns false if the system has no thread to give. */
    private boolean callThread() {
        while (!tasks.isEmpty() && !threadCalled.get() && threads.tryAcquire()) {
            if (threadCalled.compareAndSet(false, true)) {
                return startWork();
            }
            threads.release();
        }
        return true;
    }

    private boolean startWork() {
        try {
            pool.execute(this::work);
            return true;
        } catch (OutOfMemoryError noThread) {
            threadCalled.set(false);
            threads.release();
            return false;
        }
    }

    private void work() {
        threadCalled.set(false);
        try {
            for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
                callThread();
                run(task);
            }
        } finally {
            // A task that came while all threads were at work has called none.
            threads.release();
            callThread();
        }
    }

    private void run(Runnable task) {
        try {
            task.run();
        } finally {
            room.release();
            Thread.interrupted(); // One task's interrupt must not reach the next.
        }
    }

    /** Tasks that were accepted still run, and then the threads end. */
    void shutdown() {
        shutDown = true;
        pool.setKeepAliveTime(0, TimeUnit.SECONDS);
    }
}
