package dev.weir.keyspace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.Server;
import dev.weir.testing.TestRedis;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A cursor is lost on any server but the one that gave it, so scans ignore {@code read-from}. */
@Tag("redis")
class ReplicaScanTest {
    private static final int KEYS = 3000;

    private static void assertScansOnlyPrimaries(App.Builder application, TestRedis redis, Server replica) {
        for (int i = 0; i < KEYS; i++) {
            redis.commands().set("key" + i, "x");
        }
        List<String> collections = List.of("{a}", "{b}", "{c}");
        for (String name : collections) {
            String[] members = IntStream.range(0, 600).mapToObj(i -> "m" + i).toArray(String[]::new);
            redis.commands().sadd(name + "set", members);
            redis.commands()
                    .hset(name + "hash", Stream.of(members).collect(Collectors.toMap(member -> member, member -> "x")));
            Stream.of(members).forEach(member -> redis.commands().zadd(name + "sorted", 1, member));
        }
        for (String readFrom : List.of("any", "replica-preferred")) {
            try (App app = application
                    .properties("spring.data.redis.lettuce.read-from=" + readFrom)
                    .start()) {
                Keyspace keyspace = app.get(Keyspace.class).withPageSize(50);

                assertThat(keyspace.scan("key*")).hasSize(KEYS);
                for (String name : collections) {
                    assertThat(keyspace.scanSet(name + "set", "*")).hasSize(600);
                    assertThat(keyspace.scanHash(name + "hash", "*")).hasSize(600);
                    assertThat(keyspace.scanSortedSet(name + "sorted", "*")).hasSize(600);
                }
                assertThat(replica.commands().info("commandstats")).doesNotContain("scan");
            }
        }
    }

    @Test
    void withStaticReplicas() {
        try (TestRedis primary = TestRedis.start("repl-diskless-sync-delay 0");
                TestRedis replica = TestRedis.start(
                        "replicaof 127.0.0.1 " + primary.server().port())) {
            TestRedis.until(() -> replica.commands().info("replication").contains("master_link_status:up"));

            assertScansOnlyPrimaries(
                    App.builder()
                            .staticReplicas(
                                    primary.server().port(), replica.server().port()),
                    primary,
                    replica.server());
        }
    }

    @Test
    @Timeout(60)
    void onACluster() {
        try (TestRedis cluster = TestRedis.startCluster(1)) {
            assertScansOnlyPrimaries(App.on(cluster), cluster, cluster.servers().get(3));
        }
    }
}
