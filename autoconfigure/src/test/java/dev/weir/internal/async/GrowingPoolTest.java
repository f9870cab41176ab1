package dev.weir.internal.async;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class GrowingPoolTest {

    private final GrowingPool pool = new GrowingPool("test-");

    @AfterEach
    void stop() {
        pool.shutdown();
    }

    private <T> List<CompletableFuture<T>> submit(int tasks, Supplier<T> task) {
        return Stream.generate(() -> CompletableFuture.supplyAsync(task, pool))
                .limit(tasks)
                .toList();
    }

    @Test
    void tasksThatWaitForOneAnotherEachGetAThread() {
        Phaser all = new Phaser(200);

        List<CompletableFuture<Thread>> tasks = submit(200, () -> {
            all.arriveAndAwaitAdvance();
            return Thread.currentThread();
        });

        assertThat(tasks.stream().map(CompletableFuture::join)).doesNotHaveDuplicates();
    }

    @Test
    void aTasksInterruptDoesNotReachTheNext() {
        List<CompletableFuture<Boolean>> tasks = submit(10_000, () -> {
            boolean wasInterrupted = Thread.currentThread().isInterrupted();
            Thread.currentThread().interrupt();
            return wasInterrupted;
        });

        assertThat(tasks).noneMatch(CompletableFuture::join);
    }

    @Test
    void afterShutdownAcceptedTasksStillRunAndThenTheirThreadsEnd() throws InterruptedException {
        Phaser all = new Phaser(21);
        List<CompletableFuture<Thread>> tasks = submit(20, () -> {
            all.arriveAndAwaitAdvance();
            return Thread.currentThread();
        });

        pool.shutdown();
        all.arrive();

        assertThatExceptionOfType(RejectedExecutionException.class).isThrownBy(() -> pool.execute(() -> {}));
        for (CompletableFuture<Thread> task : tasks) {
            task.join().join(5_000);
            assertThat(task.join().isAlive()).isFalse();
        }
    }
}
