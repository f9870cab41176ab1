package dev.weir.internal.redis.topology;

import dev.weir.internal.redis.Args;
import dev.weir.internal.redis.ChannelListener;
import dev.weir.internal.redis.connection.Connector;
import dev.weir.internal.redis.connection.Deadlines;
import dev.weir.internal.redis.connection.Monitor;
import dev.weir.internal.redis.connection.Primary;
import dev.weir.internal.redis.connection.RedisErrors;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one channel subscribed on a connection of its own, to any primary: a Cluster passes messages to all its nodes.
 * Its state changes only on the monitor.
 *
 * <p>A connection can answer {@code PING} and still get no messages. So the channel is up only once this node has heard
 * a probe of its own, and while it goes on hearing them. In between, any message shows that the connection lives, which
 * keeps many nodes from flooding one another with probes. A probe is the line {@code probe <id>}. It is published every
 * 5 s, and whenever nothing has been heard for 300 ms.
 */
public final class Subscription {
    private static final Duration TICK = Duration.ofMillis(200);
    private static final int TICKS_AFTER_REFUSAL = 10;
    private static final long QUIET_NANOS = TimeUnit.MILLISECONDS.toNanos(300);
    private static final long PROBE_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** With the quiet before a probe, this stays under the two seconds in which a dead channel must be noticed. */
    private static final Duration PROBE_TIMEOUT = Duration.ofMillis(1300);

    /** A cache of any version reads a message's first line as its sender, so a probe invalidates nothing. */
    private static final String PROBE = "probe ";

    private final String channel;
    private final ChannelListener listener;
    private final Connector connector;
    private final Monitor monitor;
    private final Deadlines deadlines;
    private final Topology topology;

    private volatile boolean tried;
    private @Nullable Subscriber subscriber;
    private boolean connecting;
    private boolean up;
    private boolean refusalLogged;
    private int ticksToSkip;

    private final class Subscriber extends RedisPubSubAdapter<byte[], byte[]> {
        final StatefulRedisPubSubConnection<byte[], byte[]> connection;
        final Primary primary;
        final String probe = PROBE + UUID.randomUUID();
        volatile CompletableFuture<Boolean> probeHeard = new CompletableFuture<>();
        volatile long lastHeard;
        long lastProved;
        boolean proving;

        Subscriber(StatefulRedisPubSubConnection<byte[], byte[]> connection, Primary primary) {
            this.connection = connection;
            this.primary = primary;
        }

        @Override
        public void message(byte[] from, byte[] message) {
            lastHeard = deadlines.now();
            String start = new String(message, 0, Math.min(message.length, probe.length()), StandardCharsets.US_ASCII);
            if (start.equals(probe)) {
                probeHeard.complete(true);
            } else if (!start.startsWith(PROBE)) {
                listener.onMessage(message);
            }
        }
    }

    public Subscription(String channel, ChannelListener listener, Connector connector, Topology topology) {
        this.channel = channel;
        this.listener = listener;
        this.connector = connector;
        this.monitor = connector.monitor();
        this.deadlines = connector.deadlines();
        this.topology = topology;
        monitor.every(TICK, this::tick);
    }

    public boolean hasBeenTried() {
        return tried;
    }

    private void tick() {
        Subscriber current = subscriber;
        if (current == null) {
            if (ticksToSkip > 0) {
                ticksToSkip--;
            } else if (!connecting) {
                connect();
            }
        } else if (current.primary.control().problem() != null
                || !topology.serving().contains(current.primary)) {
            drop(current);
        } else if (current.proving) {
            publishProbe(current); // The last one may have been lost with the connection that published it.
        } else if (deadlines.now() - current.lastHeard >= QUIET_NANOS
                || deadlines.now() - current.lastProved >= PROBE_INTERVAL_NANOS) {
            prove(current);
        }
    }

    private void connect() {
        Primary primary = topology.anyConnected();
        if (primary == null) {
            tried = true;
            return;
        }
        connecting = true;
        monitor.when(connector.connectPubSub(primary.address()), (connection, refusal) -> {
            if (refusal != null) {
                failed(refusal);
                return;
            }
            Subscriber fresh = new Subscriber(connection, primary);
            connection.addListener(fresh);
            CompletableFuture<Void> subscribed =
                    connection.async().subscribe(Args.of(channel)).toCompletableFuture();
            monitor.when(deadlines.within(PROBE_TIMEOUT, subscribed), (nothing, failure) -> {
                if (failure != null) {
                    Connector.discard(connection);
                    failed(failure);
                    return;
                }
                connecting = false;
                subscriber = fresh;
                connector.onLoss(connection, () -> drop(fresh));
                prove(fresh);
            });
        });
    }

    private void prove(Subscriber current) {
        current.proving = true;
        current.probeHeard = new CompletableFuture<>();
        monitor.when(deadlines.within(PROBE_TIMEOUT, current.probeHeard), (heard, failure) -> {
            current.proving = false;
            current.lastProved = deadlines.now();
            if (!current.equals(subscriber)) {
                return;
            }
            if (failure != null) {
                if (!up) {
                    logOnce("Redis took a subscription to " + channel + ", but passes no message on");
                }
                drop(current);
            } else if (!up) {
                up = true;
                refusalLogged = false;
                listener.onUp();
                tried = true;
            }
        });
        publishProbe(current);
    }

    private void publishProbe(Subscriber current) {
        monitor.when(
                current.primary.control().ask(CommandType.PUBLISH, channel, current.probe), (receivers, failure) -> {
                    if (failure != null && RedisErrors.reply(failure) != null && !up && current.equals(subscriber)) {
                        drop(current);
                        failed(failure);
                    }
                });
    }

    private void failed(Throwable failure) {
        connecting = false;
        String reply = RedisErrors.reply(failure);
        if (reply != null) {
            ticksToSkip = TICKS_AFTER_REFUSAL;
            String advice =
                    RedisErrors.isPermanent(reply) ? ". The user needs +subscribe, +publish and &" + channel : "";
            logOnce("Redis refused the channel " + channel + ": " + reply + advice);
        }
        tried = true;
    }

    private void logOnce(String problem) {
        if (!refusalLogged) {
            refusalLogged = true;
            Monitor.LOG.error(problem + ". Until messages arrive, local cache entries live one second at most.");
        }
    }

    private void drop(Subscriber broken) {
        if (broken.equals(subscriber)) {
            subscriber = null;
            tried = true;
            Connector.discard(broken.connection);
            if (up) {
                up = false;
                listener.onDown();
            }
        }
    }
}
