package dev.weir.internal.redis.topology;

import static dev.weir.internal.redis.connection.Monitor.LOG;

import dev.weir.internal.redis.Args;
import dev.weir.internal.redis.ChannelListener;
import dev.weir.internal.redis.RedisRejectedException;
import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.connection.Connector;
import dev.weir.internal.redis.connection.Deadlines;
import dev.weir.internal.redis.connection.Monitor;
import dev.weir.internal.redis.connection.Node;
import dev.weir.internal.redis.connection.RedisErrors;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one channel subscribed on a connection of its own, to any primary: a Cluster passes messages to all its nodes.
 * Its state changes only on the monitor.
 */
public final class Subscription {

    private static final Duration TICK = Duration.ofMillis(200);
    private static final int TICKS_PER_PING = 2;
    private static final int TICKS_AFTER_REFUSAL = 10;
    /** With the pause between pings, this stays under the two seconds in which a dead channel must be noticed. */
    private static final Duration PING_TIMEOUT = Duration.ofMillis(1300);

    private record Link(StatefulRedisPubSubConnection<byte[], byte[]> connection, Node node) {}

    private final String channel;
    private final ChannelListener listener;
    private final Connector connector;
    private final Monitor monitor;
    private final Deadlines deadlines;
    private final Topology topology;
    private volatile boolean tried;
    private @Nullable Link link;
    private boolean busy;
    private boolean refusalLogged;
    private int ticksToSkip;

    public Subscription(
            String channel,
            ChannelListener listener,
            Connector connector,
            Monitor monitor,
            Deadlines deadlines,
            Topology topology) {
        this.channel = channel;
        this.listener = listener;
        this.connector = connector;
        this.monitor = monitor;
        this.deadlines = deadlines;
        this.topology = topology;
        monitor.every(TICK, this::tick);
    }

    public boolean hasBeenTried() {
        return tried;
    }

    private void tick() {
        Link current = link;
        if (current != null
                && (current.node.problem() != null || !topology.serving().contains(current.node))) {
            drop(current);
        }
        if (busy || ticksToSkip-- > 0) {
            return;
        }
        ticksToSkip = 0;
        if (link != null) {
            ping(link);
            return;
        }
        List<Node> nodes = topology.serving().stream().filter(Node::isConnected).toList();
        if (nodes.isEmpty()) {
            tried = true;
        } else {
            connect(nodes.get(ThreadLocalRandom.current().nextInt(nodes.size())));
        }
    }

    private void ping(Link current) {
        busy = true;
        CompletableFuture<String> pong = current.connection.async().ping().toCompletableFuture();
        monitor.when(deadlines.within(PING_TIMEOUT, pong), (reply, failure) -> {
            busy = false;
            if (failure != null && RedisErrors.translate(failure, "PING") instanceof RedisUnavailableException) {
                drop(current);
            } else {
                ticksToSkip = TICKS_PER_PING - 1;
            }
        });
    }

    private void connect(Node node) {
        busy = true;
        monitor.when(connector.connectPubSub(node.address()), (connection, refusal) -> {
            if (refusal != null) {
                failed(refusal);
                return;
            }
            connection.addListener(new RedisPubSubAdapter<>() {
                @Override
                public void message(byte[] from, byte[] message) {
                    listener.onMessage(message);
                }
            });
            CompletableFuture<Void> subscribed =
                    connection.async().subscribe(Args.of(channel)).toCompletableFuture();
            monitor.when(deadlines.within(PING_TIMEOUT, subscribed), (nothing, failure) -> {
                if (failure != null) {
                    Connector.discard(connection);
                    failed(failure);
                } else {
                    adopt(new Link(connection, node));
                }
            });
        });
    }

    private void adopt(Link fresh) {
        busy = false;
        refusalLogged = false;
        link = fresh;
        connector.onLoss(fresh.connection, () -> drop(fresh));
        listener.onUp();
        tried = true;
    }

    private void failed(Throwable failure) {
        busy = false;
        if (RedisErrors.translate(failure, "a subscription to " + channel) instanceof RedisRejectedException refusal) {
            ticksToSkip = TICKS_AFTER_REFUSAL;
            if (!refusalLogged) {
                refusalLogged = true;
                LOG.error(refusal.getMessage() + ". The user needs +subscribe, +publish and &" + channel
                        + "; until then, local cache entries live one second at most.");
            }
        }
        tried = true;
    }

    private void drop(Link broken) {
        if (broken.equals(link)) {
            link = null;
            Connector.discard(broken.connection);
            listener.onDown();
        }
    }
}
