package dev.weir.cache;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;

/** The truth behind the caches, shared by the nodes of a test. Every row starts as "old". */
final class Database {

    private final Map<Long, String> rows = new ConcurrentHashMap<>();
    private final AtomicInteger loads = new AtomicInteger();
    private final AtomicReference<Gate> nextGate = new AtomicReference<>();
    private volatile RuntimeException failure;

    /** Rows with negative ids do not exist. */
    String read(long id) {
        loads.incrementAndGet();
        String row = rows.getOrDefault(id, id < 0 ? null : "old");
        Gate gate = nextGate.getAndSet(null);
        if (gate != null) {
            gate.pass();
        }
        RuntimeException thrown = failure;
        if (thrown != null) {
            throw thrown;
        }
        return row;
    }

    void write(long id, String row) {
        rows.put(id, row);
    }

    /** Holds the next load after it has read its row. */
    Gate holdNextLoad() {
        Gate gate = new Gate();
        nextGate.set(gate);
        return gate;
    }

    void failWith(RuntimeException thrown) {
        failure = thrown;
    }

    int loads() {
        return loads.get();
    }

    void reset() {
        rows.clear();
        loads.set(0);
        nextGate.set(null);
        failure = null;
    }
}
