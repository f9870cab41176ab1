package dev.weir.internal.async;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class CallerThreadTest {

    @Test
    void aWaitingPoolThreadRunsNoOtherTask() throws Exception {
        ForkJoinPool pool = new ForkJoinPool(1);
        CompletableFuture<String> reply = new CompletableFuture<>();
        CompletableFuture<Thread> waiter = new CompletableFuture<>();
        Future<Boolean> otherRanMeanwhile = pool.submit(() -> {
            CompletableFuture<?> other = CompletableFuture.runAsync(() -> {}, pool);
            waiter.complete(Thread.currentThread());
            CallerThread.await(reply);
            return other.isDone();
        });
        until(() -> waiter.join().getState() == Thread.State.WAITING);

        reply.complete("done");

        assertThat(otherRanMeanwhile.get()).isFalse();
        pool.shutdown();
    }
}
