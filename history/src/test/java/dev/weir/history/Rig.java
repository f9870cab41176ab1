package dev.weir.history;

import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.Sentinels;
import dev.weir.testing.TestRedis;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Three nodes and a Redis, and the faults that they can have. The last node keeps no local copies. */
final class Rig implements AutoCloseable {

    static final int NODES = 3;

    enum Kind {
        /** Each node has a relay, and the server has snapshots. */
        SERVER,
        SENTINEL,
        CLUSTER
    }

    final Kind kind;
    final boolean byTables;
    final List<Relay> relays = new ArrayList<>();
    final TestRedis redis;
    final Sentinels sentinels;
    private final App.Builder application;
    private final App[] apps = new App[NODES];
    private final List<ReadWriteLock> inUse = Stream.<ReadWriteLock>generate(() -> new ReentrantReadWriteLock(true))
            .limit(NODES)
            .toList();

    Rig(Kind kind, boolean byTables, int postgresPort, int rows, Path snapshots) {
        this.kind = kind;
        this.byTables = byTables;
        sentinels = kind == Kind.SENTINEL ? new Sentinels() : null;
        redis = switch (kind) {
            case SERVER -> TestRedis.start("dir " + snapshots, "dbfilename old.rdb");
            case SENTINEL -> null;
            case CLUSTER -> TestRedis.startCluster(0, "cluster-node-timeout 60000");
        };
        App.Builder onRedis = App.builder().properties(redis == null ? sentinels.properties() : redis.properties());
        application = byTables
                ? Database.createWithTables(onRedis, postgresPort, rows)
                : Database.create(onRedis, postgresPort, rows);
        for (int node = 0; node < NODES; node++) {
            if (kind == Kind.SERVER) {
                relays.add(Relay.to(redis));
            }
            apps[node] = start(node);
        }
    }

    static boolean keepsCopies(int node) {
        return node < NODES - 1;
    }

    private App start(int node) {
        return application
                .properties(kind == Kind.SERVER ? relays.get(node).properties() : new String[0])
                .properties("weir.defaults.cache.local-ttl=" + (keepsCopies(node) ? "10m" : "0"))
                .start();
    }

    /** Runs a call on a node, unless that is being replaced. */
    void on(int node, Consumer<App> call) {
        Lock lock = inUse.get(node).readLock();
        try {
            if (lock.tryLock(0, TimeUnit.SECONDS)) {
                try {
                    call.accept(apps[node]);
                } finally {
                    lock.unlock();
                }
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Takes a node out of service, gives it a last call, closes it, and starts another in its place. */
    void replace(int node, Consumer<App> lastCall) {
        Lock lock = inUse.get(node).writeLock();
        lock.lock();
        try {
            lastCall.accept(apps[node]);
            apps[node].close();
            relays.get(node).restore();
            apps[node] = start(node);
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void close() {
        Stream.of(apps).forEach(App::close);
        relays.forEach(Relay::close);
        if (redis == null) {
            sentinels.close();
        } else {
            redis.close();
        }
    }
}
