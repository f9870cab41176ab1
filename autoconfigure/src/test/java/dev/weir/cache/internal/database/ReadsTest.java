package dev.weir.cache.internal.database;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.scheduling.support.ScheduledMethodRunnable;

class ReadsTest {

    private final Reads reads = new Reads();

    public void scheduled() {
        reads.noteForOtherThreads(List.of("its own"));
    }

    @Test
    void aThreadThatHasHadWorkOfItsOwnMayWorkForALoadNext() throws Exception {
        Supplier<List<String>> readMeanwhile = reads.watchOtherThreads();
        Runnable task = new ScheduledMethodRunnable(this, "scheduled");

        Thread pooled = new Thread(() -> {
            task.run();
            reads.noteForOtherThreads(List.of("handed over"));
        });
        pooled.start();
        pooled.join();

        assertThat(readMeanwhile.get()).containsExactly("handed over");
    }
}
