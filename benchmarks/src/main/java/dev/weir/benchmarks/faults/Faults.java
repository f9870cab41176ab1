package dev.weir.benchmarks.faults;

import dev.weir.testing.Relay;
import dev.weir.testing.Server;
import dev.weir.testing.TestRedis;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Inflicts random faults and overloads, one at a time. On one server each node has a relay; on a Cluster the servers suffer. */
final class Faults {

    private final Map<String, Runnable> kinds = new LinkedHashMap<>();
    private final Map<String, Integer> inflicted = new TreeMap<>();
    private final Random random;
    private final TestRedis redis;

    Faults(TestRedis redis, List<Relay> relays, LimitLedger limits, Overloads overloads, long seed) {
        this.redis = redis;
        this.random = new Random(seed);
        kinds.putAll(overloads.kinds());
        kinds.put("server frozen", () -> forAWhile(anyOf(redis.servers()), Server::freeze, Server::thaw));
        kinds.put("scripts flushed", () -> anyOf(redis.servers()).commands().scriptFlush());
        kinds.put("data flushed", () -> limits.losingData(anyOf(redis.servers()).commands()::flushall));
        kinds.put(
                "connections killed",
                () -> anyOf(redis.servers()).call("CLIENT KILL TYPE " + anyOf(List.of("normal", "pubsub"))));
        kinds.put(
                "memory full",
                () -> forAWhile(
                        anyOf(redis.servers()).commands(),
                        server -> server.configSet("maxmemory", "1"),
                        server -> server.configSet("maxmemory", "0")));
        if (redis.isCluster()) {
            kinds.put("slots moved", this::moveSlots);
            return;
        }
        kinds.put(
                "server killed",
                () -> limits.losingData(() -> forAWhile(redis.server(), Server::kill, Server::restart)));
        kinds.put("link frozen", () -> forAWhile(anyOf(relays), Relay::freeze, Relay::restore));
        kinds.put("link cut", () -> forAWhile(anyOf(relays), Relay::cut, Relay::restore));
        kinds.put(
                "link slow",
                () -> forAWhile(
                        anyOf(relays),
                        relay -> relay.delay(Duration.ofMillis(20 + random.nextInt(400))),
                        Relay::restore));
        kinds.put("reply lost", () -> {
            Relay relay = anyOf(relays);
            int before = relay.droppedReplies();
            relay.dropNextReply();
            Rig.millisUntil(() -> relay.droppedReplies() > before);
        });
    }

    /** Inflicts one fault and ends it. Returns its name. */
    String inflictOne() {
        String name = anyOf(List.copyOf(kinds.keySet()));
        inflicted.merge(name, 1, Integer::sum);
        Objects.requireNonNull(kinds.get(name)).run();
        return name;
    }

    private void moveSlots() {
        List<String> keys = redis.keys("*:c:*");
        for (int i = 0; i < 3 && !keys.isEmpty(); i++) {
            String key = anyOf(keys);
            Server to = anyOf(redis.servers());
            // A slot that has only just moved has two owners until the news has spread.
            Rig.millisUntil(() -> redis.servers().stream()
                            .map(server -> server.commands().clusterSlots().size())
                            .distinct()
                            .count()
                    == 1);
            if (!redis.ownerOf(key).equals(to)) {
                redis.moveSlotOf(key, to, () -> Rig.sleep(random.nextInt(100)));
            }
        }
    }

    private <T> void forAWhile(T victim, Consumer<T> begin, Consumer<T> end) {
        begin.accept(victim);
        Rig.sleep(100 + random.nextInt(3000));
        end.accept(victim);
    }

    private <T> T anyOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    String summary() {
        return inflicted.values().stream().mapToInt(Integer::intValue).sum() + " " + inflicted;
    }
}
