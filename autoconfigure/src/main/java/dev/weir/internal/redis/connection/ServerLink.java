package dev.weir.internal.redis.connection;

import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.RedisUnavailableException.Reason;
import io.lettuce.core.RedisCommandExecutionException;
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
 *   <li><b>Connecting</b>, at first and after losing the connection. Requests wait for this one attempt. If it fails,
 *       or outlasts a call, the breaker opens.
 *   <li><b>Open.</b> Requests fail at once, while a new connection is tried 200 ms after each failed attempt, until one
 *       answers a PING in time.
 * </ul>
 *
 * <p>On a Cluster, an open breaker affects only the keys of its shard. A server that is slow, but answers within the
 * timeout, opens none.
 */
public final class ServerLink {

    /** Only a primary runs scripts. The others are only asked where the primaries are. */
    public enum Role {
        PRIMARY,
        DISCOVERY,
        SENTINEL
    }

    private static final int HEARTBEATS_PER_PROBE = 4;
    private static final Duration RETRY = Duration.ofMillis(200);
    private static final Duration RECONNECT = Duration.ofMillis(5);

    private final ServerAddress address;
    private final Role role;
    private final Connector connector;
    private final Monitor monitor;
    private final Deadlines deadlines;
    private final ServerCheck checks;
    private final Runnable onRecovery;
    private final Runnable onProblem;
    private final Pace pace;

    /** Set while a PING checks on a timeout, so that many timeouts send only one. */
    private final AtomicBoolean suspected = new AtomicBoolean();

    private volatile @Nullable StatefulRedisConnection<byte[], byte[]> connection;
    private volatile @Nullable RedisUnavailableException problem;
    private volatile CompletableFuture<@Nullable Void> connecting = new CompletableFuture<>();
    private volatile Object connectionId = new Object();

    /** Set by a failed call, so that the next good PING is reported as a recovery although no breaker opened. */
    private volatile boolean failedACall;

    private volatile int failedAttempts;
    private long heartbeats;
    private boolean pinging;
    private boolean retired;

    /** The callbacks run on the monitor: when calls that failed may work again, and when the breaker is open. */
    public ServerLink(ServerAddress address, Role role, Connector connector, Runnable onRecovery, Runnable onProblem) {
        this.address = address;
        this.role = role;
        this.connector = connector;
        this.monitor = connector.monitor();
        this.deadlines = connector.deadlines();
        this.checks = new ServerCheck(deadlines, connector.sharding());
        this.onRecovery = onRecovery;
        this.onProblem = onProblem;
        this.pace = new Pace(deadlines);
    }

    /** Call it once, to begin connecting. */
    public ServerLink start() {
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

    public Pace pace() {
        return pace;
    }

    public boolean isConnected() {
        return connection != null;
    }

    /** Identifies the connection that a request would use now, even one that is still being made. */
    public Object connectionId() {
        return connectionId;
    }

    /** Start-up waits for two attempts, as a cold JVM can fail the first. */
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

    /** Sends requests with one flush. Returns false, and sends nothing, while there is no connection. */
    public boolean sendTogether(List<Request> requests) {
        StatefulRedisConnection<byte[], byte[]> current = connection;
        if (current != null) {
            Request.sendOn(current, requests);
        }
        return current != null;
    }

    private void write(Request request, boolean asking) {
        StatefulRedisConnection<byte[], byte[]> current = connection;
        RuntimeException open = problem;
        if (current == null) {
            request.completeExceptionally(open != null ? open : unavailable("the connection was lost"));
        } else if (checks.sharding().wouldMisroute(request.keys)) {
            // The keys may have been chosen before the proxy was found. It would run the script on a shard that lacks
            // some of them, so refuse it with the error that a Cluster gives.
            request.completeExceptionally(new RedisCommandExecutionException("CROSSSLOT Keys have several hash tags"));
        } else {
            request.sendOn(current, asking);
        }
    }

    /** Sends a background request, with a deadline. */
    public CompletableFuture<List<Object>> ask(CommandType type, String... words) {
        return deadlines.within(deadlines.timeout(), send(Request.of(type, words), false), pace::lastAnswer);
    }

    /** Reacts to a failed call: reconnects if only that can help, and after a timeout checks the server with a PING. */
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
        monitor.when(checks.ping(current, pace::lastAnswer), (pong, failure) -> {
            pinging = false;
            if (failure != null && current.isOpen() && suspected.compareAndSet(false, true)) {
                confirm();
            } else if (failure == null) {
                reportRecovery();
                probeIfDue(current);
            }
        });
    }

    /** A proxy can gain shards while a connection stays open, so it is probed again about every 3 s. */
    private void probeIfDue(StatefulRedisConnection<byte[], byte[]> current) {
        if (role == Role.PRIMARY
                && ++heartbeats % HEARTBEATS_PER_PROBE == 0
                && checks.sharding().isInDoubt()) {
            monitor.when(checks.probeShards(current), (done, failure) -> {
                if (RedisUnavailableException.hasReason(failure, Reason.SETTINGS)) {
                    lost(current); // The check of the next connection opens the breaker, and logs why.
                }
            });
        }
    }

    private void reportRecovery() {
        if (failedACall) {
            failedACall = false;
            onRecovery.run();
        }
    }

    /** Opens the breaker after a timeout, unless the server answers a new PING. */
    private void confirm() {
        StatefulRedisConnection<byte[], byte[]> current = connection;
        if (current == null) {
            suspected.set(false);
            if (problem == null) {
                open(unavailable("connecting takes too long"));
            }
            return;
        }
        monitor.when(checks.ping(current, pace::lastAnswer), (pong, failure) -> {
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
            monitor.when(checks.check(fresh, address, role == Role.PRIMARY), (fit, failure) -> {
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
        pace.forgetDistance();
        connection = fresh;
        problem = null;
        connector.onLoss(fresh, () -> lost(fresh));
        connecting.complete(null);
        onRecovery.run();
    }

    private void retry(RedisUnavailableException reason) {
        RedisUnavailableException earlier = problem;
        // Start-up stops for a refused setting, but looks only after the second attempt. If that one merely timed
        // out, it must not hide what the first was told.
        open(failedAttempts == 1 && earlier != null && earlier.reason() == Reason.SETTINGS ? earlier : reason);
        failedAttempts = Math.min(2, failedAttempts + 1);
        monitor.after(RETRY, this::connect);
    }

    /** Connects once more before the breaker opens. Requests wait for that attempt. */
    private void lost(StatefulRedisConnection<byte[], byte[]> broken) {
        if (connection == broken) {
            connecting = new CompletableFuture<>();
            connection = null;
            connectionId = new Object();
            Connector.discard(broken);
            monitor.after(RECONNECT, this::connect);
        }
    }

    private void open(RedisUnavailableException reason) {
        StatefulRedisConnection<byte[], byte[]> current = connection;
        problem = reason;
        connection = null;
        connectionId = new Object();
        if (!retired) {
            onProblem.run();
        }
        connecting.complete(null);
        if (current != null) {
            Connector.discard(current);
        }
    }

    /** Closes the link for good. It first waits one timeout, so that calls in flight can get their replies. */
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
