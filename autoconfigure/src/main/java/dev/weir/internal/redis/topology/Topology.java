package dev.weir.internal.redis.topology;

import static dev.weir.internal.redis.connection.Monitor.LOG;

import dev.weir.internal.redis.Args;
import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.connection.Monitor;
import dev.weir.internal.redis.connection.Node;
import dev.weir.internal.redis.connection.RedisErrors;
import dev.weir.internal.redis.connection.RedisSetup;
import dev.weir.internal.redis.connection.RedisSetup.Mode;
import dev.weir.internal.redis.connection.ServerAddress;
import dev.weir.internal.redis.topology.Discovery.Shard;
import io.lettuce.core.cluster.SlotHash;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Knows the primary of each slot, and keeps that current by polling: four times as often while one is in trouble. */
public final class Topology {

    private static final Duration TICK = Duration.ofMillis(200);
    private static final int TICKS_PER_CALM_POLL = 4;
    private static final int POLLS_BEFORE_GIVING_UP = 2;

    private final Node.Factory factory;
    private final Monitor monitor;
    private final RedisSetup setup;
    private final Runnable onRecovery;
    private final AtomicReferenceArray<Node> owners;
    /** The owners of slots, and nodes that a redirect has named since the last poll. */
    private final Map<ServerAddress, Node> primaries = new ConcurrentHashMap<>();
    /** Nodes that are asked for the topology: Sentinels, static replicas, or a Cluster's seeds and replicas. */
    private final Map<ServerAddress, Node> discoveryNodes = new ConcurrentHashMap<>();

    private volatile List<Node> serving = List.of();
    private volatile RuntimeException whyNoOwner = new RedisUnavailableException("No Redis primary is known yet");
    private volatile int failedPolls;
    private List<Shard> shards = List.of();
    private boolean polling;
    private long ticks;

    public Topology(RedisSetup setup, Node.Factory factory, Monitor monitor, Runnable onRecovery) {
        this.setup = setup;
        this.factory = factory;
        this.monitor = monitor;
        this.onRecovery = onRecovery;
        this.owners = new AtomicReferenceArray<>(setup.mode() == Mode.CLUSTER ? SlotHash.SLOT_COUNT : 1);
        monitor.every(TICK, this::tick);
    }

    public int slots() {
        return owners.length();
    }

    public int slot(String key) {
        return slots() == 1 ? 0 : SlotHash.getSlot(Args.of(key));
    }

    public @Nullable Node owner(int slot) {
        return owners.get(slot);
    }

    /** Returns the failure that a call to the slot would meet at once, or null. */
    public @Nullable RuntimeException problem(int slot) {
        Node owner = owners.get(slot);
        return owner == null ? whyNoOwner : owner.problem();
    }

    public RuntimeException whyNoOwner() {
        return whyNoOwner;
    }

    public List<Node> serving() {
        return serving;
    }

    /** Whether start-up has waited enough, for better or worse. */
    public boolean hasBeenTried() {
        List<Node> nodes = serving;
        return nodes.isEmpty()
                ? failedPolls >= POLLS_BEFORE_GIVING_UP
                        && discoveryNodes.values().stream().allMatch(Node::hasBeenTried)
                : nodes.stream().allMatch(Node::hasBeenTried);
    }

    public Node primary(ServerAddress address) {
        return primaries.computeIfAbsent(address, at -> factory.create(at, Node.Role.PRIMARY, onRecovery));
    }

    /** Follows a {@code MOVED} reply ahead of the next poll. */
    public void moved(int slot, Node owner) {
        owners.set(slot, owner);
    }

    private void tick() {
        boolean due = ticks++ % TICKS_PER_CALM_POLL == 0;
        if (due) {
            Stream.concat(primaries.values().stream(), discoveryNodes.values().stream())
                    .forEach(Node::heartbeat);
        }
        if (due || serving.isEmpty() || !serving.stream().allMatch(Node::isConnected)) {
            poll();
        }
    }

    private void poll() {
        if (setup.mode() == Mode.STANDALONE) {
            apply(Discovery.whole(setup.seeds().get(0)));
            return;
        }
        if (polling) {
            return;
        }
        List<Node> sources = sources();
        if (sources.isEmpty()) {
            discoveryNodes.values().stream()
                    .map(Node::problem)
                    .filter(problem -> problem != null)
                    .findFirst()
                    .ifPresent(this::pollFailed);
            return;
        }
        polling = true;
        monitor.when(Discovery.find(setup, sources), (found, failure) -> {
            polling = false;
            if (failure != null) {
                pollFailed(RedisErrors.translate(failure, "to name its primaries"));
            } else {
                apply(found);
            }
        });
    }

    private List<Node> sources() {
        List<Node> connected = setup.mode() == Mode.CLUSTER ? connected(serving) : List.of();
        Set<ServerAddress> wanted = new LinkedHashSet<>();
        if (connected.isEmpty()) {
            wanted.addAll(setup.seeds());
            shards.forEach(shard -> wanted.addAll(shard.replicas()));
        }
        retireAllBut(wanted, discoveryNodes);
        Node.Role role = setup.mode() == Mode.SENTINEL ? Node.Role.SENTINEL : Node.Role.DISCOVERY;
        wanted.forEach(address -> discoveryNodes.computeIfAbsent(address, at -> factory.create(at, role, this::poll)));
        return connected.isEmpty() ? connected(discoveryNodes.values()) : connected;
    }

    private static List<Node> connected(Collection<Node> nodes) {
        return nodes.stream().filter(Node::isConnected).toList();
    }

    private void pollFailed(RuntimeException reason) {
        whyNoOwner = reason;
        if (failedPolls == POLLS_BEFORE_GIVING_UP - 1 && serving.isEmpty()) {
            LOG.warn("No Redis primary is known: " + reason.getMessage()
                    + ". Limits and caches go on without Redis until one is.");
        }
        failedPolls = Math.min(POLLS_BEFORE_GIVING_UP, failedPolls + 1);
    }

    private void apply(List<Shard> found) {
        Set<ServerAddress> addresses = new LinkedHashSet<>();
        for (Shard shard : found) {
            Node owner = primary(shard.primary());
            addresses.add(shard.primary());
            for (int slot = shard.firstSlot(); slot <= shard.lastSlot(); slot++) {
                if (owners.get(slot) != owner) {
                    owners.set(slot, owner);
                }
            }
        }
        List<Node> before = serving;
        List<Node> now = addresses.stream().map(this::primary).toList();
        if (!new HashSet<>(before).equals(new HashSet<>(now)) && (!before.isEmpty() || failedPolls > 1)) {
            LOG.info("Redis is now served by " + addresses);
            onRecovery.run();
        }
        shards = found;
        serving = now;
        failedPolls = 0;
        whyNoOwner = new RedisUnavailableException("No Redis primary serves this key's slot");
        retireAllBut(addresses, primaries);
    }

    private static void retireAllBut(Set<ServerAddress> wanted, Map<ServerAddress, Node> nodes) {
        for (Node node : List.copyOf(nodes.values())) {
            if (!wanted.contains(node.address())) {
                nodes.remove(node.address());
                node.retire();
            }
        }
    }
}
