package dev.weir.testing;

import static org.awaitility.Awaitility.await;

import dev.weir.internal.embedded.RedisProcess;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.api.sync.RedisClusterCommands;
import io.lettuce.core.cluster.models.partitions.ClusterPartitionParser;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.ByteArrayOutput;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A real Redis for tests: one server or a three-shard Cluster. {@link #single()} and {@link #cluster()} are shared by
 * all tests, so never flush, fill or stop them; {@link #start} and {@link #startCluster} are the caller's own.
 */
public final class TestRedis implements AutoCloseable {

    private static final int SHARDS = 3;
    private static final int CLUSTER_BUS_OFFSET = 10_000;
    private static final Pattern SCRIPT_CALLS = Pattern.compile("cmdstat_eval(?:sha)?:calls=(\\d+)");

    private static TestRedis single;
    private static TestRedis cluster;

    private final List<Server> servers;
    private RedisClusterClient clusterClient;
    private RedisClusterCommands<String, String> clusterCommands;

    private TestRedis(List<Server> servers) {
        this.servers = servers;
    }

    public static synchronized TestRedis single() {
        if (single == null) {
            single = start();
        }
        return single;
    }

    public static synchronized TestRedis cluster() {
        if (cluster == null) {
            cluster = startCluster(0, "cluster-node-timeout 60000");
        }
        return cluster;
    }

    /** For {@code @MethodSource("dev.weir.testing.TestRedis#both")}. */
    public static Stream<TestRedis> both() {
        return Stream.of(single(), cluster());
    }

    /** Starts one server with these lines of {@code redis.conf}, such as {@code "maxmemory 2mb"}. */
    public static TestRedis start(String... settings) {
        return new TestRedis(List.of(new Server(freePort(), List.of(settings))));
    }

    /** Starts three primaries, the first {@code replicas} of which get a replica each. They come first in the list. */
    public static TestRedis startCluster(int replicas, String... settings) {
        List<String> lines = new ArrayList<>(
                List.of("cluster-enabled yes", "cluster-require-full-coverage no", "repl-diskless-sync-delay 0"));
        lines.addAll(List.of(settings));
        List<Server> servers = Stream.generate(() -> new Server(freePort(), lines))
                .limit(SHARDS + replicas)
                .toList();
        for (int i = 0; i < servers.size(); i++) {
            Server server = servers.get(i);
            server.commands().clusterSetConfigEpoch(i + 1);
            if (i < SHARDS) {
                int from = i * SlotHash.SLOT_COUNT / SHARDS;
                int to = (i + 1) * SlotHash.SLOT_COUNT / SHARDS;
                server.commands().clusterAddSlots(IntStream.range(from, to).toArray());
            }
            servers.subList(0, i).forEach(other -> server.commands().clusterMeet(RedisProcess.HOST, other.port()));
        }
        until(() -> servers.stream().allMatch(server -> isSettled(server, servers.size())));
        for (int i = 0; i < replicas; i++) {
            Server replica = servers.get(SHARDS + i);
            replica.commands().clusterReplicate(servers.get(i).commands().clusterMyId());
            until(() -> replica.commands().info("replication").contains("master_link_status:up"));
        }
        until(() -> servers.stream().allMatch(server -> count(server.commands().clusterNodes(), "slave") == replicas));
        return new TestRedis(servers);
    }

    private static boolean isSettled(Server server, int nodes) {
        return server.commands().clusterInfo().contains("cluster_state:ok")
                && count(server.commands().clusterNodes(), "master") == nodes
                && server.commands().clusterInfo().contains("cluster_slots_ok:" + SlotHash.SLOT_COUNT);
    }

    private static long count(String lines, String word) {
        return lines.lines().filter(line -> line.contains(word)).count();
    }

    /** Waits for a condition, with a bound that suits a loaded machine. */
    public static void until(Callable<Boolean> condition) {
        await().pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofSeconds(60))
                .until(condition);
    }

    /** Returns a port below the ephemeral range, so that it stays free across a restart, whose bus port is free too. */
    public static int freePort() {
        while (true) {
            int port = ThreadLocalRandom.current().nextInt(12_000, 22_000);
            if (isFree(port) && isFree(port + CLUSTER_BUS_OFFSET)) {
                return port;
            }
        }
    }

    private static boolean isFree(int port) {
        try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return socket.isBound();
        } catch (IOException e) {
            return false;
        }
    }

    public boolean isCluster() {
        return servers.size() > 1;
    }

    public List<Server> servers() {
        return servers;
    }

    /** Returns the only server, or a Cluster's first. */
    public Server server() {
        return servers.get(0);
    }

    /** Returns the {@code name=value} pairs that point Boot at this Redis. */
    public String[] properties() {
        if (isCluster()) {
            String nodes = servers.stream().map(Server::address).collect(Collectors.joining(","));
            return new String[] {"spring.data.redis.cluster.nodes=" + nodes};
        }
        return properties(server().port());
    }

    /** Returns the {@code name=value} pairs that point Boot at a loopback port. */
    public static String[] properties(int port) {
        return new String[] {"spring.data.redis.host=" + RedisProcess.HOST, "spring.data.redis.port=" + port};
    }

    /** Returns the time on the first server's clock. */
    public long millis() {
        List<String> time = server().commands().time();
        return Long.parseLong(time.get(0)) * 1000 + Long.parseLong(time.get(1)) / 1000;
    }

    /** Returns a plain client, which on a Cluster routes by key. */
    public synchronized RedisClusterCommands<String, String> commands() {
        if (!isCluster()) {
            return server().commands();
        }
        if (clusterClient == null) {
            clusterClient =
                    RedisClusterClient.create(Server.RESOURCES, RedisURI.create(RedisProcess.HOST, server().port()));
            clusterCommands = clusterClient.connect().sync();
        }
        return clusterCommands;
    }

    /** Returns a string with one character for each byte, or null. */
    public String getBytes(String key) {
        byte[] bytes = commands()
                .dispatch(
                        CommandType.GET,
                        new ByteArrayOutput<>(StringCodec.UTF8),
                        new CommandArgs<>(StringCodec.UTF8).addKey(key));
        return bytes == null ? null : new String(bytes, StandardCharsets.ISO_8859_1);
    }

    /** Stores one byte for each character, for ten minutes. */
    public void setBytes(String key, String bytes) {
        CommandArgs<String, String> args = new CommandArgs<>(StringCodec.UTF8)
                .addKey(key)
                .add(bytes.getBytes(StandardCharsets.ISO_8859_1))
                .add("EX")
                .add(600);
        commands().dispatch(CommandType.SET, new StatusOutput<>(StringCodec.UTF8), args);
    }

    /** Returns the running primary that believes it owns the key's slot. */
    public Server ownerOf(String key) {
        int slot = SlotHash.getSlot(key);
        return servers.stream()
                .filter(Server::isRunning)
                .filter(server -> ClusterPartitionParser.parse(server.commands().clusterNodes()).stream()
                        .anyMatch(node -> node.is(RedisClusterNode.NodeFlag.MYSELF) && node.hasSlot(slot)))
                .findFirst()
                .orElseThrow();
    }

    /** Moves the key's slot to another primary as a resharding does, and runs {@code midway} between the steps. */
    public void moveSlotOf(String key, Server to, Runnable midway) {
        int slot = SlotHash.getSlot(key);
        Server from = ownerOf(key);
        String toId = to.commands().clusterMyId();
        to.commands().clusterSetSlotImporting(slot, from.commands().clusterMyId());
        from.commands().clusterSetSlotMigrating(slot, toId);
        midway.run();
        while (from.commands().clusterCountKeysInSlot(slot) > 0) {
            for (String moving : from.commands().clusterGetKeysInSlot(slot, 100)) {
                from.commands().migrate(RedisProcess.HOST, to.port(), moving, 0, 30_000);
            }
            midway.run();
        }
        to.commands().clusterSetSlotNode(slot, toId);
        from.commands().clusterSetSlotNode(slot, toId);
    }

    /** Returns the keys that match a pattern, sorted. */
    public List<String> keys(String pattern) {
        return servers.stream()
                .filter(Server::isRunning)
                .flatMap(server -> server.keys(pattern).stream())
                .distinct()
                .sorted()
                .toList();
    }

    /** Returns how many scripts the servers have been asked to run, by all clients, a {@code NOSCRIPT} included. */
    public long scriptCalls() {
        return servers.stream()
                .flatMap(server -> SCRIPT_CALLS
                        .matcher(server.commands().info("commandstats"))
                        .results())
                .mapToLong(match -> Long.parseLong(match.group(1)))
                .sum();
    }

    /** Stops a private Redis. JUnit closes the arguments of a test, so on a shared one this does nothing. */
    @Override
    public void close() {
        if (this != single && this != cluster) {
            if (clusterClient != null) {
                clusterClient.shutdown();
            }
            servers.forEach(Server::kill);
        }
    }

    @Override
    public String toString() {
        return isCluster() ? "Cluster" : "one server";
    }
}
