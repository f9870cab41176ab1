package dev.weir.internal.redis.topology;

import static dev.weir.internal.redis.connection.Monitor.LOG;

import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.connection.Connector;
import dev.weir.internal.redis.connection.Monitor;
import dev.weir.internal.redis.connection.Primary;
import dev.weir.internal.redis.connection.RedisErrors;
import dev.weir.internal.redis.connection.RedisSetup;
import dev.weir.internal.redis.connection.RedisSetup.Mode;
import dev.weir.internal.redis.connection.ServerAddress;
import dev.weir.internal.redis.connection.ServerLink;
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
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Knows the primary of each slot, and keeps that current by polling.
 *
 * <p>It asks the Sentinels every 200 ms. It asks a Cluster or static replicas every 800 ms, or every 200 ms while a
 * primary is down. Every 800 ms it also has each connection send a {@code PING}.
 */
public final class Topology {

    private static final Duration TICK = Duration.ofMillis(200);
    private static final int TICKS_PER_CALM_POLL = 4;
    private static final int POLLS_BEFORE_GIVING_UP = 2;

    private final Connector connector;
    private final Monitor monitor;
    private final RedisSetup setup;
    private final Runnable onRecovery;
    private final AtomicReferenceArray<Primary> owners;
    /** The owners of slots, and servers that a redirect has named since the last poll. */
    private final Map<ServerAddress, Primary> primaries = new ConcurrentHashMap<>();
    /** The servers that are asked for the topology: Sentinels, static replicas, or a Cluster's seeds and replicas. */
    private final Map<ServerAddress, ServerLink> discoveryLinks = new ConcurrentHashMap<>();

    private volatile List<Primary> serving = List.of();
    private volatile RedisUnavailableException whyNoOwner =
            new RedisUnavailableException("No Redis primary is known yet");
    private volatile int failedPolls;
    private List<Shard> shards = List.of();
    private boolean polling;
    private boolean everReached;
    private long ticks;

    public Topology(RedisSetup setup, Connector connector, Runnable onRecovery) {
        this.setup = setup;
        this.connector = connector;
        this.monitor = connector.monitor();
        this.onRecovery = onRecovery;
        this.owners = new AtomicReferenceArray<>(setup.mode() == Mode.CLUSTER ? SlotHash.SLOT_COUNT : 1);
        monitor.every(TICK, this::tick);
    }

    /** Any Redis but a Cluster has one owner for all slots. */
    public @Nullable Primary owner(int slot) {
        return owners.get(owners.length() == 1 ? 0 : slot);
    }

    /** Returns why some calls to the slot would fail at once, or null. */
    public @Nullable RedisUnavailableException problem(int slot) {
        Primary owner = owner(slot);
        return owner == null ? whyNoOwner : owner.problem();
    }

    public RedisUnavailableException whyNoOwner() {
        return whyNoOwner;
    }

    public List<Primary> serving() {
        return serving;
    }

    /** Returns one of the serving primaries that are connected, at random, or null. */
    public @Nullable Primary anyConnected() {
        List<Primary> connected = serving.stream()
                .filter(primary -> primary.links().allMatch(ServerLink::isConnected))
                .toList();
        return connected.isEmpty()
                ? null
                : connected.get(ThreadLocalRandom.current().nextInt(connected.size()));
    }

    /** Whether start-up may go on: each server is connected, or two attempts at it have failed. */
    public boolean hasBeenTried() {
        List<Primary> known = serving;
        return known.isEmpty()
                ? failedPolls >= POLLS_BEFORE_GIVING_UP
                        && discoveryLinks.values().stream().allMatch(ServerLink::hasBeenTried)
                : known.stream().flatMap(Primary::links).allMatch(ServerLink::hasBeenTried);
    }

    public Primary primary(ServerAddress address) {
        return primaries.computeIfAbsent(
                address, at -> new Primary(at, connector, this::recovered, this::warn).start());
    }

    /** Follows a {@code MOVED} reply ahead of the next poll. */
    public void moved(int slot, Primary owner) {
        owners.set(slot, owner);
    }

    private void recovered() {
        everReached = true;
        onRecovery.run();
    }

    private void warn(String outage) {
        LOG.warn(outage + ". Until Redis answers, limits count on this node alone, unless on-redis-failure says"
                + " otherwise, and caches store nothing, unless they have store: local."
                + (everReached ? "" : " To run one node without Redis, set weir.redis.enabled=false."));
    }

    private void tick() {
        boolean due = ticks++ % TICKS_PER_CALM_POLL == 0;
        if (due) {
            Stream.concat(primaries.values().stream().flatMap(Primary::links), discoveryLinks.values().stream())
                    .forEach(ServerLink::heartbeat);
        }
        // After a failover by command the old primary still answers, so only Sentinel can tell.
        if (due
                || setup.mode() == Mode.SENTINEL
                || serving.isEmpty()
                || !serving.stream().flatMap(Primary::links).allMatch(ServerLink::isConnected)) {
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
        List<ServerLink> sources = sources();
        if (sources.isEmpty()) {
            discoveryLinks.values().stream()
                    .map(ServerLink::problem)
                    .filter(problem -> problem != null)
                    .findFirst()
                    .ifPresent(this::pollFailed);
            return;
        }
        polling = true;
        monitor.when(Discovery.find(setup, sources), (found, failure) -> {
            polling = false;
            if (failure != null) {
                pollFailed(RedisErrors.ofSetup(failure, "to name its primaries"));
            } else {
                apply(found);
            }
        });
    }

    private List<ServerLink> sources() {
        List<ServerLink> connected = setup.mode() == Mode.CLUSTER
                ? connected(serving.stream().map(Primary::control).toList())
                : List.of();
        Set<ServerAddress> wanted = new LinkedHashSet<>();
        if (connected.isEmpty()) {
            wanted.addAll(setup.seeds());
            shards.forEach(shard -> wanted.addAll(shard.replicas()));
        }
        retireAllBut(wanted, discoveryLinks, ServerLink::retire);
        ServerLink.Role role = setup.mode() == Mode.SENTINEL ? ServerLink.Role.SENTINEL : ServerLink.Role.DISCOVERY;
        wanted.forEach(address -> discoveryLinks.computeIfAbsent(
                address, at -> new ServerLink(at, role, connector, this::poll, () -> {}).start()));
        return connected.isEmpty() ? connected(discoveryLinks.values()) : connected;
    }

    private static List<ServerLink> connected(Collection<ServerLink> links) {
        return links.stream().filter(ServerLink::isConnected).toList();
    }

    private void pollFailed(RedisUnavailableException reason) {
        whyNoOwner = reason;
        if (failedPolls == POLLS_BEFORE_GIVING_UP - 1 && serving.isEmpty()) {
            warn("No Redis primary is known: " + reason.getMessage());
        }
        failedPolls = Math.min(POLLS_BEFORE_GIVING_UP, failedPolls + 1);
    }

    private void apply(List<Shard> found) {
        Set<ServerAddress> addresses = new LinkedHashSet<>();
        for (Shard shard : found) {
            Primary owner = primary(shard.primary());
            addresses.add(shard.primary());
            for (int slot = shard.firstSlot(); slot <= shard.lastSlot(); slot++) {
                if (owners.get(slot) != owner) {
                    owners.set(slot, owner);
                }
            }
        }
        List<Primary> before = serving;
        List<Primary> now = addresses.stream().map(this::primary).toList();
        if (!new HashSet<>(before).equals(new HashSet<>(now)) && (!before.isEmpty() || failedPolls > 1)) {
            LOG.info("Redis is now served by " + addresses);
            onRecovery.run();
        }
        shards = found;
        serving = now;
        failedPolls = 0;
        whyNoOwner = new RedisUnavailableException("No Redis primary serves this key's slot");
        retireAllBut(addresses, primaries, primary -> primary.links().forEach(ServerLink::retire));
    }

    private static <T> void retireAllBut(Set<ServerAddress> wanted, Map<ServerAddress, T> servers, Consumer<T> retire) {
        Map.copyOf(servers).forEach((address, server) -> {
            if (!wanted.contains(address)) {
                servers.remove(address);
                retire.accept(server);
            }
        });
    }
}
