package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Holds a thread at one place until the test lets it go on. */
final class Gate {

    private final CountDownLatch reached = new CountDownLatch(1);
    private final CountDownLatch open = new CountDownLatch(1);

    void pass() {
        reached.countDown();
        await(open);
    }

    void awaitArrival() {
        await(reached);
    }

    void open() {
        open.countDown();
    }

    static void await(CountDownLatch latch) {
        try {
            assertThat(latch.await(60, TimeUnit.SECONDS)).as("the latch opened").isTrue();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }
}
