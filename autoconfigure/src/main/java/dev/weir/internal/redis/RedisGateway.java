package dev.weir.internal.redis;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Weir's only way to Redis.
 *
 * <p>A script runs at most once: nothing is buffered for a dead server, and nothing is sent again unless Redis said
 * that it did not run. Every future completes within {@link #timeout()}, with a reply, a {@link
 * RedisUnavailableException} or a {@link RedisRejectedException}. Time for which the whole JVM stood still does not
 * count. Futures and listeners complete on the gateway's threads, which must never be blocked.
 *
 * <p>Two calls are ordered only if the second starts after the first has completed.
 */
public interface RedisGateway {

    /**
     * Runs a script in a round trip of its own, on the primary that owns its keys.
     *
     * @param keys every key that the script touches; on Cluster they must share a slot
     * @return the script's table, whose elements are {@code Long}, {@code byte[]}, {@code null} (Lua's {@code false})
     *     or nested lists; any other result arrives as a list of one
     */
    CompletableFuture<List<Object>> run(Script script, List<String> keys, List<byte[]> args);

    /**
     * Prepares a script whose concurrent calls share round trips. Call it once per script.
     *
     * @param script Lua that defines {@code local function handle(keys, args)}, which returns a table; its top level
     *     runs once per round trip. It may take a third argument: see {@code call-many.lua}
     */
    SharedScript share(Script script);

    /** Whether Redis is a Cluster. */
    boolean isCluster();

    /** Returns the key's Cluster slot, or 0 on any other Redis. */
    int slot(String key);

    /** Whether the breaker of the node that owns the key is closed, so that a call would be attempted. */
    boolean isAvailable(String key);

    /** Returns the longest that a call takes. */
    Duration timeout();

    /**
     * Listens to a channel until the gateway closes. Call it at start-up: if Redis is available, it waits for the first
     * attempt to subscribe. The channel counts as down until {@link ChannelListener#onUp()}.
     */
    void subscribe(String channel, ChannelListener listener);

    /**
     * Runs the action whenever calls that failed may work again: a node has come into service, or has answered a
     * heartbeat after a call to it was unavailable.
     */
    void onRecovery(Runnable action);

    /** Reports the nanoseconds that each round trip took, whether it was answered or timed out. */
    void onRoundTrip(LongConsumer listener);

    /** Returns the state of each primary. It is empty while no Sentinel or Cluster node has named one. */
    List<NodeStatus> nodes();

    /**
     * Returns the last reply, within ten seconds, of a server that answers but turns calls away, as a full one does. That
     * opens no breaker, so {@link #nodes()} does not show it.
     */
    @Nullable
    String recentRefusal();
}
