package dev.weir.internal.redis.lettuce;

import dev.weir.internal.redis.ChannelListener;
import dev.weir.internal.redis.PrimaryStatus;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.RedisRejectedException;
import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.RedisUnavailableException.Reason;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.ScriptReply;
import dev.weir.internal.redis.SharedScript;
import dev.weir.internal.redis.Traffic;
import dev.weir.internal.redis.connection.Connector;
import dev.weir.internal.redis.connection.Primary;
import dev.weir.internal.redis.connection.RedisErrors;
import dev.weir.internal.redis.connection.RedisSetup;
import dev.weir.internal.redis.dispatch.CallReporter;
import dev.weir.internal.redis.dispatch.PlainReads;
import dev.weir.internal.redis.dispatch.Router;
import dev.weir.internal.redis.dispatch.ScriptBatcher;
import dev.weir.internal.redis.topology.Subscription;
import dev.weir.internal.redis.topology.Topology;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** The gateway, on plain Lettuce connections: two to each primary, and one for each channel. */
public final class LettuceGateway implements RedisGateway, AutoCloseable {

    private static final Duration LONGEST_WAIT_AT_START = Duration.ofSeconds(10);

    private final List<Runnable> recoveryActions = new CopyOnWriteArrayList<>();

    private final Connector connector;

    private final Topology topology;
    private final CallReporter reporter;
    private final Router router;
    private final PlainReads plainReads;

    private LettuceGateway(RedisSetup setup, Duration timeout, String keyPrefix) {
        connector = new Connector(setup, timeout, keyPrefix);

        topology = new Topology(setup, connector, () -> recoveryActions.forEach(connector.monitor()::execute));
        reporter = new CallReporter(connector.deadlines());
        router = new Router(topology, connector, reporter);
        plainReads = new PlainReads(topology, connector, reporter);
    }

    /**
     * Opens a gateway and waits until Redis is connected or has proved unreachable, so that the first call is not
     * degraded for want of a connection.
     *
     * @throws RedisRejectedException if Redis answers but refuses the settings, as it does a wrong password
     */
    public static LettuceGateway open(RedisSetup setup, Duration timeout, String keyPrefix) {
        LettuceGateway gateway = new LettuceGateway(setup, timeout, keyPrefix);
        awaitAtStart(gateway.topology::hasBeenTried);
        RedisUnavailableException refusal = gateway.topology.problem(0);
        if (refusal != null && refusal.reason() == Reason.SETTINGS) {
            gateway.close();
            throw new RedisRejectedException(String.valueOf(refusal.getMessage()));
        }
        return gateway;
    }

    private static void awaitAtStart(BooleanSupplier condition) {
        long deadline = System.nanoTime() + LONGEST_WAIT_AT_START.toNanos();
        try {
            while (!condition.getAsBoolean() && System.nanoTime() - deadline < 0) {
                Thread.sleep(2);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public SharedScript share(Script script, Traffic traffic) {
        return new ScriptBatcher(router, script, traffic);
    }

    @Override
    public boolean isSharded() {
        return connector.sharding().isSharded();
    }

    @Override
    public boolean scriptsReachSubscribers() {
        return !connector.sharding().isByProxy();
    }

    @Override
    public int slot(String key) {
        return connector.sharding().slot(key);
    }

    @Override
    public boolean isAvailable(String key) {
        return topology.problem(slot(key)) == null;
    }

    @Override
    public Duration timeout() {
        return connector.deadlines().timeout();
    }

    @Override
    public void subscribe(String channel, ChannelListener listener) {
        awaitAtStart(new Subscription(channel, listener, connector, topology)::hasBeenTried);
    }

    @Override
    public CompletableFuture<?> publish(String channel, String message) {
        Primary primary = topology.anyConnected();
        if (primary == null) {
            return CompletableFuture.failedFuture(new RedisUnavailableException("No Redis primary is connected"));
        }
        return primary.link(Traffic.CACHE_WRITES)
                .ask(CommandType.PUBLISH, channel, message)
                .exceptionally(failure -> {
                    String reply = RedisErrors.reply(failure);
                    throw reply != null && RedisErrors.isPermanent(reply)
                            ? new RedisRejectedException(reply)
                            : RedisErrors.translate(failure, "PUBLISH");
                });
    }

    @Override
    public CompletableFuture<String> poll(String command, String... words) {
        Primary owner = topology.owner(slot(words[0]));
        if (owner == null) {
            return CompletableFuture.failedFuture(topology.whyNoOwner());
        }
        return owner.control().ask(CommandType.valueOf(command), words).handle((reply, failure) -> {
            if (failure != null) {
                throw RedisErrors.translate(failure, command);
            }
            Object first = reply.isEmpty() ? null : reply.get(0);
            return first instanceof Long number ? number.toString() : ScriptReply.text(first);
        });
    }

    @Override
    public CompletableFuture<List<List<Object>>> read(List<List<String>> commands) {
        return plainReads.send(commands);
    }

    @Override
    public Object connectionTo(String key) {
        Primary owner = topology.owner(slot(key));
        return owner == null ? this : owner.link(Traffic.CACHE_READS).connectionId();
    }

    @Override
    public void onRecovery(Runnable action) {
        recoveryActions.add(action);
    }

    @Override
    public void onRoundTrip(LongConsumer listener) {
        reporter.onRoundTrip(listener);
    }

    @Override
    public List<PrimaryStatus> primaries() {
        return topology.serving().stream()
                .map(primary -> {
                    RuntimeException problem = primary.problem();
                    return new PrimaryStatus(
                            primary.address().toString(), problem == null ? null : problem.getMessage());
                })
                .toList();
    }

    @Override
    public @Nullable String recentRefusal() {
        return reporter.recentRefusal();
    }

    @Override
    public void close() {

        connector.close();
    }
}
