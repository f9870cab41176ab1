package dev.weir.internal.redis.connection;

import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.RedisUnavailableException.Reason;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One connection to a server, and its breaker. It is in one of three states, which change only on the monitor.
 *
 * <ul>
 *   <li><b>Connected.</b> Requests are sent. A call that times out only prompts a fresh PING; if that fails too, the
 *       breaker opens.
 *   <li><b>Connecting</b>, at first and after losing the connection. Requests wait for this one attempt. If it fails, or
 *       outlasts a call, the breaker opens.
 *   <li><b>Open.</b> Requests fail at once, while new connections are tried until one answers a PING in time.
 * </ul>
 */
public final class Node {

    /** Only a primary runs scripts. The others are only asked where the primaries are. */
    public enum Role {
        PRIMARY,
        DISCOVERY,
        SENTINEL
    }

    /** Hears of a node's state, on the monitor. */
    public interface Listener {
        /** Calls that failed may work again. */
        void onRecovery();

        /** The breaker has opened, or stays open. */
        default void onProblem() {}
    }

    public interface Factory {
        Node create(ServerAddress address, Role role, Listener listener);
    }

    private static final long NEAR_NANOS = 250_000;
    private static final long SLOW_NANOS = 5_000_000;
    private static final Duration RETRY = Duration.ofMillis(200);
    private static final Duration RECONNECT = Duration.ofMillis(5);

    private final ServerAddress address;
    private final Role role;
    private final Connector connector;
    private final Monitor monitor;
    private final Deadlines deadlines;
    private final Handshake handshake;
    private final Listener listener;
    private final AtomicBoolean suspected = new AtomicBoolean();

    private volatile @Nullable StatefulRedisConnection<byte[], byte[]> connection;
    private volatile @Nullable RedisUnavailableException problem;
    private volatile CompletableFuture<@Nullable Void> connecting = new CompletableFuture<>();
    private volatile boolean wasNear;
    private volatile boolean slow;
    private volatile long lastAnswer;
    private volatile boolean failedACall;
    private volatile int failedAttempts;
    private boolean pinging;
    private boolean retired;

    public Node(
            ServerAddress address,
            Role role,
            Connector connector,
            Monitor monitor,
            Handshake handshake,
            Listener listener) {
        this.address = address;
        this.role = role;
        this.connector = connector;
        this.monitor = monitor;
        this.deadlines = handshake.deadlines();
        this.handshake = handshake;
        this.listener = listener;
    }

    /** Call it once, to begin connecting. */
    public Node start() {
        monitor.execute(this::connect);
        return this;
    }

    public ServerAddress address() {
        return address;
    }

    /** Returns why the breaker is open, or null. */
    public @Nullable RedisUnavailableException problem() {
        return problem;
    }

    /** Whether a script on this connection has come back as fast as on the same host, and the last one was not slow. */
    public boolean isNear() {
        return wasNear && !slow;
    }

    /** Returns when the server last showed that it serves calls, on the clock of {@link Deadlines}. */
    public long lastAnswer() {
        return lastAnswer;
    }

    /**
     * Takes note of a script's round trip, which began at {@code sentAt} on the clock of {@link Deadlines}. A late reply
     * shows a server that is too slow, unless it is large: then it has waited for the line, behind others like it.
     */
    public void answered(long nanos, long sentAt, boolean large) {
        if (nanos < NEAR_NANOS) {
            wasNear = true;
        }
        slow = nanos > SLOW_NANOS;
        long now = deadlines.now();
        if (large || now - sentAt < deadlines.timeout().toNanos()) {
            lastAnswer = now;
        }
    }

    public boolean isConnected() {
        return connection != null;
    }

    /** Whether start-up has waited enough. A first attempt can time out merely because the JVM is cold. */
    public boolean hasBeenTried() {
        return isConnected() || failedAttempts >= 2;
    }

    /** Sends a request. The caller sets the deadline. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public CompletableFuture<List<Object>> send(Request request, boolean asking) {
        if (isConnected()) {
            write(request, asking);
        } else {
            connecting.thenRun(() -> write(request, asking));
        }
        return request;
    }

    private void write(Request request, boolean asking) {
        StatefulRedisConnection<byte[], byte[]> current = connection;
        RuntimeException open = problem;
        if (current == null) {
            request.completeExceptionally(open != null ? open : unavailable("the connection was lost"));
        } else {
            request.sendOn(current, asking);
        }
    }

    /** Sends a background request, with a deadline. */
    public CompletableFuture<List<Object>> ask(CommandType type, String... words) {
        return deadlines.within(deadlines.timeout(), send(Request.of(type, words), false), this::lastAnswer);
    }

    /** Takes note of a call that this node did not serve. */
    public void failed(RedisUnavailableException failure) {
        failedACall = true;

        StatefulRedisConnection<byte[], byte[]> current = connection;
        if (current != null && RedisErrors.needsNewConnection(failure)) {
            monitor.execute(() -> lost(current));
        } else if (deadlines.isTimeout(failure) && suspected.compareAndSet(false, true)) {
            monitor.execute(this::confirm);
        }
    }

    /** Finds a frozen server while there are no calls, and reports recovery from failures that opened no breaker. */
    public void heartbeat() {
        StatefulRedisConnection<byte[], byte[]> current = connection;
        if (current == null || pinging) {
            return;
        }
        pinging = true;
        monitor.when(handshake.ping(current, this::lastAnswer), (pong, failure) -> {
            pinging = false;
            if (failure != null && current.isOpen() && suspected.compareAndSet(false, true)) {
                confirm();
            } else if (failure == null) {
                reportRecovery();
            }
        });
    }

    private void reportRecovery() {
        if (failedACall) {
            failedACall = false;
            listener.onRecovery();
        }
    }

    private void confirm() {
        StatefulRedisConnection<byte[], byte[]> current = connection;
        if (current == null) {
            suspected.set(false);
            if (problem == null) {
                open(unavailable("connecting takes too long"));
            }
            return;
        }
        monitor.when(handshake.ping(current, this::lastAnswer), (pong, failure) -> {
            suspected.set(false);
            if (failure == null) {
                reportRecovery();
            } else if (connection == current) {
                open(explain(failure));
                monitor.after(RETRY, this::connect);
            }
        });
    }

    private void connect() {
        if (retired) {
            return;
        }
        monitor.when(connector.connect(address, role == Role.SENTINEL), (fresh, refusal) -> {
            if (refusal != null) {
                retry(explain(refusal));
                return;
            }
            monitor.when(handshake.check(fresh, address, role == Role.PRIMARY), (fit, failure) -> {
                if (failure == null && !retired) {
                    adopt(fresh);
                    return;
                }
                Connector.discard(fresh);
                if (failure != null) {
                    retry(explain(failure));
                }
            });
        });
    }

    private void adopt(StatefulRedisConnection<byte[], byte[]> fresh) {
        wasNear = false;
        connection = fresh;
        problem = null;
        connector.onLoss(fresh, () -> lost(fresh));
        connecting.complete(null);
        listener.onRecovery();
    }

    private void retry(RedisUnavailableException reason) {
        RedisUnavailableException earlier = problem;
        // Start-up looks after two attempts. It must see a refused setting even if the second failed in another way.
        open(failedAttempts == 1 && earlier != null && earlier.reason() == Reason.SETTINGS ? earlier : reason);
        failedAttempts = Math.min(2, failedAttempts + 1);
        monitor.after(RETRY, this::connect);
    }

    private void lost(StatefulRedisConnection<byte[], byte[]> broken) {
        if (connection == broken) {
            connecting = new CompletableFuture<>();
            connection = null;
            Connector.discard(broken);
            monitor.after(RECONNECT, this::connect);
        }
    }

    private void open(RedisUnavailableException reason) {
        StatefulRedisConnection<byte[], byte[]> current = connection;
        problem = reason;
        connection = null;
        if (!retired) {
            listener.onProblem();
        }
        connecting.complete(null);
        if (current != null) {
            Connector.discard(current);
        }
    }

    /** Closes the node for good, once the calls that it has been sent have had their time. */
    public void retire() {
        monitor.after(problem == null ? deadlines.timeout() : Duration.ZERO, () -> {
            retired = true;
            open(unavailable("it is no longer a primary"));
        });
    }

    private RedisUnavailableException explain(Throwable failure) {
        RedisUnavailableException known = RedisErrors.ofSetup(failure, "a connection to " + address);
        return known.reason() == Reason.SETTINGS ? known : unavailable(String.valueOf(known.getMessage()));
    }

    private RedisUnavailableException unavailable(String reason) {
        return new RedisUnavailableException("Redis at " + address + " is unavailable: " + reason);
    }
}
