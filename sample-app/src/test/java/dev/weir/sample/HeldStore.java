package dev.weir.sample;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.context.annotation.Primary;
import org.springframework.jdbc.core.simple.JdbcClient;

/** A store whose reads a test can hold, so that other requests arrive during a load. */
@Primary
class HeldStore extends SlowStore {

    private final AtomicInteger reads = new AtomicInteger();
    private volatile CompletableFuture<Void> gate = new CompletableFuture<>();

    HeldStore(JdbcClient jdbc) {
        super(jdbc);
        release();
    }

    void hold() {
        reads.set(0);
        gate = new CompletableFuture<>();
    }

    final void release() {
        gate.complete(null);
    }

    /** Returns how many reads have begun since {@link #hold}. */
    int reads() {
        return reads.get();
    }

    @Override
    Optional<Product> read(long id) {
        reads.incrementAndGet();
        gate.join();
        return super.read(id);
    }
}
