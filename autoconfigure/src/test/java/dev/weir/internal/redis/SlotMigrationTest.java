package dev.weir.internal.redis;

import static dev.weir.internal.redis.Scripts.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.Server;
import dev.weir.testing.TestRedis;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("redis")
class SlotMigrationTest {

    private static final Script TWO_KEYS =
            new Script("two-keys", "return {redis.call('INCR', KEYS[1]), redis.call('INCR', KEYS[2])}");

    @Test
    void everyCallRunsExactlyOnceWhileItsSlotMoves() {
        try (TestRedis cluster = TestRedis.startCluster(0, "cluster-node-timeout 60000");
                App app = App.on(cluster).start()) {
            RedisGateway gateway = app.gateway();
            SharedScript shared = gateway.share(Scripts.SHARED_INCREMENT, Traffic.LIMITS);
            Server from = cluster.ownerOf("{a}");
            Server to = cluster.servers().stream()
                    .filter(server -> server != from)
                    .findFirst()
                    .orElseThrow();
            List<CompletableFuture<List<Object>>> pairs = new ArrayList<>();
            AtomicInteger rounds = new AtomicInteger();
            Runnable load = () -> {
                String fresh = "{a}fresh" + rounds.incrementAndGet();
                List<CompletableFuture<List<Object>>> calls = IntStream.range(0, 100)
                        .mapToObj(i -> shared.run(List.of(i % 2 == 0 ? "{a}old" : fresh), List.of()))
                        .toList();
                assertThat(calls).allMatch(call -> failureOf(call) == null);
                // One of its keys is missing, so it cannot run anywhere until the slot has moved.
                pairs.add(Scripts.run(gateway, TWO_KEYS, List.of("{a}pair", fresh + "pair"), List.of()));
            };

            load.run();
            pairs.get(0).join();
            cluster.moveSlotOf("{a}", to, load);
            load.run();

            assertThat(pairs).allMatch(call -> failureOf(call) == null);
            assertThat(to.commands().get("{a}old")).isEqualTo(String.valueOf(50 * rounds.get()));
            assertThat(to.commands().get("{a}pair")).isEqualTo(String.valueOf(rounds.get()));
            assertThat(IntStream.rangeClosed(1, rounds.get()))
                    .allMatch(round -> to.commands().get("{a}fresh" + round).equals("50"));
        }
    }
}
