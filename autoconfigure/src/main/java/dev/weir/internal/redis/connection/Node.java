package dev.weir.internal.redis.connection;

import static dev.weir.internal.redis.connection.Monitor.LOG;

import dev.weir.internal.redis.RedisRejectedException;
import dev.weir.internal.redis.RedisUnavailableException;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One server: a connection and its breaker. It is in one of three states, which change only on the monitor.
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

    /** Only a primary runs scripts and logs its state. The others are only asked where the primaries are. */
    public enum Role {
        PRIMARY,
        DISCOVERY,
        SENTINEL
    }

    /** Creates a node, which starts to connect at once. */
    public interface Factory {
        Node create(ServerAddress address, Role role, Runnable onRecovery);
    }

    public static final int MOST_UNANSWERED = 50_000;
    private static final long NEAR_NANOS = 250_000;
    private static final Duration RETRY = Duration.ofMillis(200);
    private static final Duration RECONNECT = Duration.ofMillis(5);

    private final ServerAddress address;
    private final Role role;
    private final Connector connector;
    private final Monitor monitor;
    private final Deadlines deadlines;
    private final Runnable onRecovery;
    private final AtomicInteger unanswered = new AtomicInteger();
    private final AtomicBoolean suspected = new AtomicBoolean();

    private volatile @Nullable StatefulRedisConnection<byte[], byte[]> connection;
    private volatile @Nullable RuntimeException problem;
    private volatile CompletableFuture<@Nullable Void> connecting = new CompletableFuture<>();
    private volatile boolean near;
    private volatile boolean failedACall;
    private volatile int failedAttempts;
    private boolean pinging;
    private boolean retired;

    public Node(
            ServerAddress address,
            Role role,
            Connector connector,
            Monitor monitor,
            Deadlines deadlines,
            Runnable onRecovery) {
        this.address = address;
        this.role = role;
        this.connector = connector;
        this.monitor = monitor;
        this.deadlines = deadlines;
        this.onRecovery = onRecovery;
        monitor.execute(this::connect);
    }

    public ServerAddress address() {
        return address;
    }

    /** Returns why the breaker is open, or null. */
    public @Nullable RuntimeException problem() {
        return problem;
    }

    /** Whether a script on this connection has come back within 250 microseconds, as on the same host. */
    public boolean isNear() {
        return near;
    }

    public void answered(long nanos) {
        if (nanos < NEAR_NANOS && !near) {
            near = true;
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
        if (unanswered.incrementAndGet() > MOST_UNANSWERED) {
            request.completeExceptionally(overloaded());
        } else if (isConnected()) {
            write(request, asking);
        } else {
            connecting.thenRun(() -> write(request, asking));
        }
        request.whenComplete((reply, failure) -> unanswered.decrementAndGet());
        return request;
    }

    public static RedisUnavailableException overloaded() {
        return new RedisUnavailableException(MOST_UNANSWERED + " requests are already waiting for Redis");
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
        return deadlines.within(deadlines.timeout(), send(Request.of(type, words), false));
    }

    /** Takes note of a call that this node did not serve. */
    public void failed(RedisUnavailableException failure) {
        failedACall = true;
        String reason = String.valueOf(failure.getMessage());
        StatefulRedisConnection<byte[], byte[]> current = connection;
        if (current != null && reason.contains("READONLY ")) {
            // A new connection looks the host up again, which is how hosted services announce a new primary.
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
        monitor.when(ping(current), (pong, failure) -> {
            pinging = false;
            if (failure != null && current.isOpen() && suspected.compareAndSet(false, true)) {
                confirm();
            } else if (failure == null && failedACall) {
                failedACall = false;
                onRecovery.run();
            }
        });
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
        monitor.when(ping(current), (pong, failure) -> {
            suspected.set(false);
            if (failure != null && connection == current) {
                open(explain(failure));
                monitor.after(RETRY, this::connect);
            }
        });
    }

    private CompletableFuture<List<Object>> ping(StatefulRedisConnection<byte[], byte[]> on) {
        return probe(on, CommandType.PING);
    }

    /** Fails only on an outage: a server that refuses the command is alive. */
    private CompletableFuture<List<Object>> probe(StatefulRedisConnection<byte[], byte[]> on, CommandType type) {
        Request request = Request.of(type);
        request.sendOn(on, false);
        return deadlines.within(deadlines.timeout(), request).exceptionally(failure -> {
            if (RedisErrors.translate(failure, type) instanceof RedisUnavailableException outage) {
                throw outage;
            }
            return List.of();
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
            monitor.when(ping(fresh).thenCompose(pong -> probe(fresh, CommandType.HELLO)), (hello, failure) -> {
                RuntimeException unfit = failure != null ? explain(failure) : whyUnfit(hello);
                if (unfit == null) {
                    adopt(fresh);
                } else {
                    Connector.discard(fresh);
                    retry(unfit);
                }
            });
        });
    }

    private @Nullable RuntimeException whyUnfit(List<Object> hello) {
        if (Request.field(hello, "mode").equals("cluster") && !connector.expectsCluster()) {
            return new RedisRejectedException(
                    "Redis at " + address + " is part of a Cluster: name it in spring.data.redis.cluster.nodes");
        }
        return retired || (role == Role.PRIMARY && isReplica(hello)) ? unavailable("it is a replica") : null;
    }

    /** Reads the reply to {@code HELLO}, which, unlike {@code ROLE}, every user may send. */
    public static boolean isReplica(List<Object> hello) {
        return Request.field(hello, "role").equals("replica");
    }

    private void adopt(StatefulRedisConnection<byte[], byte[]> fresh) {
        if (problem != null && role == Role.PRIMARY) {
            LOG.info("Redis at " + address + " is available again");
        }
        near = false;
        connection = fresh;
        problem = null;
        connector.onLoss(fresh, () -> lost(fresh));
        connecting.complete(null);
        onRecovery.run();
    }

    private void retry(RuntimeException reason) {
        open(reason);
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

    private void open(RuntimeException reason) {
        RuntimeException before = problem;
        if (role == Role.PRIMARY && !retired && (before == null || before.getClass() != reason.getClass())) {
            if (reason instanceof RedisRejectedException) {
                LOG.error(reason.getMessage());
            } else {
                LOG.warn(reason.getMessage() + ". Limits and caches go on without it until it returns.");
            }
        }
        StatefulRedisConnection<byte[], byte[]> current = connection;
        problem = reason;
        connection = null;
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

    private RuntimeException explain(Throwable failure) {
        RuntimeException known = RedisErrors.translate(failure, "a connection to " + address);
        return known instanceof RedisRejectedException ? known : unavailable(String.valueOf(known.getMessage()));
    }

    private RedisUnavailableException unavailable(String reason) {
        return new RedisUnavailableException("Redis at " + address + " is unavailable: " + reason);
    }
}
