package dev.weir.internal.redis;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * How limits and caches reach Redis. Geo data and scans use {@code ApplicationRedis}.
 *
 * <p>A script runs at most once: nothing is buffered for a dead server, and nothing is sent again unless Redis said
 * that it did not run. Every future completes with a reply, a {@link RedisUnavailableException} or a {@link
 * RedisRejectedException}, at the latest once Redis has been silent for {@link #timeout()}. Time in which this JVM
 * could not read a reply does not count. Futures and listeners complete on the gateway's threads, which must never be
 * blocked.
 *
 * <p>Two calls are ordered only if the second starts after the first has completed.
 */
public interface RedisGateway {

    /**
     * Prepares a script whose concurrent calls share round trips. Each result has a queue of its own.
     *
     * @param script Lua that defines {@code local function handle(keys, args)}, which returns a table; its top level
     *     runs once per round trip. It may take a third argument: see {@code call-many.lua}. It finds
     *     Redis's time in {@code redis_micros}, and must not call {@code TIME}, which some servers refuse
     */
    SharedScript share(Script script, Traffic traffic);

    /**
     * Whether the keys of a script must share a slot: on a Cluster, and on a Redis that is sharded behind one address.
     * The latter can change while the application runs.
     */
    boolean isSharded();

    /** Whether a script's {@code PUBLISH} reaches all subscribers. Behind a sharding proxy it stays on one shard. */
    boolean scriptsReachSubscribers();

    /**
     * Returns a number that keys have in common if they may share a script: their slot, a hash of their tag behind a
     * sharding proxy, or 0 while Redis is not sharded. Only compare it, as it can be any {@code int}.
     */
    int slot(String key);

    /** Whether the breakers of the primary that owns the key are closed, so that any call would be attempted. */
    boolean isAvailable(String key);

    /** Returns the longest that a call waits for a silent Redis. */
    Duration timeout();

    /**
     * Listens to a channel until the gateway closes. Call it at start-up: if Redis is available, it waits for the first
     * attempt to subscribe. The channel counts as down until {@link ChannelListener#onUp()}.
     */
    void subscribe(String channel, ChannelListener listener);

    /** Publishes a message outside any script. It is rejected where this user can never publish. */
    CompletableFuture<?> publish(String channel, String message);

    /**
     * Sends a reading command, for polling. Unlike a script it follows no redirect, opens no breaker and is not
     * reported as a round trip.
     *
     * @param words its key, and then its arguments
     * @return the reply as text, which is empty if Redis gave nil
     */
    CompletableFuture<String> poll(String command, String... words);

    /**
     * Sends reading commands on keys of one slot, in one round trip that no other call shares.
     *
     * @param commands each is a name, a key and arguments
     * @return a reply for each, or none if a script must ask instead, as after a redirect or an error reply
     */
    CompletableFuture<List<List<Object>>> read(List<List<String>> commands);

    /** Identifies the caches' connection to the key's primary. When that changes, so may the server and its data. */
    Object connectionTo(String key);

    /**
     * Runs the action whenever calls that failed may work again: a node has come into service, or has answered a
     * PING after a call to it was unavailable.
     */
    void onRecovery(Runnable action);

    /** Reports the nanoseconds that each round trip took, whether it was answered or timed out. */
    void onRoundTrip(LongConsumer listener);

    /** Returns the state of each primary. It is empty while no Sentinel or Cluster node has named one. */
    List<PrimaryStatus> primaries();

    /**
     * Returns why a call was last turned away, within ten seconds, although its server answers: it is full, say, or the
     * queue for it is. That opens no breaker, so {@link #primaries()} does not show it.
     */
    @Nullable
    String recentRefusal();
}
