package dev.weir.testing;

import static dev.weir.testing.TestRedis.until;

import dev.weir.internal.embedded.RedisProcess;
import java.util.List;

/** A primary, its replica and the Sentinel that watches them. */
public final class Sentinels implements AutoCloseable {

    private static final String MASTER = "weir";

    public final Server primary = new Server(TestRedis.freePort(), List.of("repl-diskless-sync-delay 0"));
    public final Server replica =
            new Server(TestRedis.freePort(), List.of("replicaof " + RedisProcess.HOST + " " + primary.port()));
    public final Server sentinel;

    public Sentinels() {
        until(() -> replica.commands().info("replication").contains("master_link_status:up"));
        sentinel = new Server(
                TestRedis.freePort(),
                List.of(
                        "sentinel monitor " + MASTER + " " + RedisProcess.HOST + " " + primary.port() + " 1",
                        "sentinel down-after-milliseconds " + MASTER + " 1500",
                        "sentinel failover-timeout " + MASTER + " 5000"));
        until(() -> sentinel.call("SENTINEL REPLICAS " + MASTER).toString().contains("master-link-status, ok"));
    }

    /** Returns the {@code name=value} pairs that point Boot here. The first Sentinel that they name is dead. */
    public String[] properties() {
        String dead = RedisProcess.HOST + ":" + TestRedis.freePort();
        return new String[] {
            "spring.data.redis.sentinel.master=" + MASTER,
            "spring.data.redis.sentinel.nodes=" + dead + "," + sentinel.address()
        };
    }

    /** Promotes the replica while the primary is alive. */
    public void failOver() {
        sentinel.call("SENTINEL FAILOVER " + MASTER);
    }

    public boolean announcesReplica() {
        return sentinel.call("SENTINEL GET-MASTER-ADDR-BY-NAME " + MASTER).contains(String.valueOf(replica.port()));
    }

    @Override
    public void close() {
        List.of(sentinel, replica, primary).forEach(Server::kill);
    }
}
