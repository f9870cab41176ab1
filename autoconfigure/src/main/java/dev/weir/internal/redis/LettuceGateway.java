package dev.weir.internal.redis;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** The gateway, on plain Lettuce connections: one to each primary, and one for each channel. */
public final class LettuceGateway implements RedisGateway, AutoCloseable {

    private static final Duration LONGEST_WAIT_AT_START = Duration.ofSeconds(10);

    private final List<Runnable> recoveryActions = new CopyOnWriteArrayList<>();
    private final Connector connector;
    private final Topology topology;
    private final Router router;

    private LettuceGateway(RedisSetup setup, Duration timeout) {
        connector = new Connector(setup, timeout);
        Monitor monitor = connector.monitor;
        topology = new Topology(connector, () -> recoveryActions.forEach(monitor::execute));
        router = new Router(connector, topology);
    }

    /**
     * Opens a gateway and waits until Redis is connected or has proved unreachable, so that the first call is not
     * degraded for want of a connection.
     *
     * @throws RedisRejectedException if Redis answers but refuses the settings, as it does a wrong password
     */
    public static LettuceGateway open(RedisSetup setup, Duration timeout) {
        LettuceGateway gateway = new LettuceGateway(setup, timeout);
        awaitAtStart(gateway.topology::hasBeenTried);
        if (gateway.topology.problem(0) instanceof RedisRejectedException refusal) {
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
    public CompletableFuture<List<Object>> run(Script script, List<String> keys, List<byte[]> args) {
        int slot = router.slot(keys);
        RuntimeException problem = topology.problem(slot);
        if (problem != null) {
            return CompletableFuture.failedFuture(problem);
        }
        ScriptCall call = new ScriptCall(router, script, slot, keys, args);
        router.deadlines.watch(call);
        call.send();
        return call;
    }

    @Override
    public SharedScript share(Script script) {
        return new Lanes(router, script);
    }

    @Override
    public boolean isCluster() {
        return topology.slots() > 1;
    }

    @Override
    public int slot(String key) {
        return router.slot(key);
    }

    @Override
    public boolean isAvailable(String key) {
        return !(topology.problem(slot(key)) instanceof RedisUnavailableException);
    }

    @Override
    public Duration timeout() {
        return connector.timeout;
    }

    @Override
    public void subscribe(String channel, ChannelListener listener) {
        awaitAtStart(new Subscription(channel, listener, connector, topology)::hasBeenTried);
    }

    @Override
    public void onRecovery(Runnable action) {
        recoveryActions.add(action);
    }

    @Override
    public void onRoundTrip(LongConsumer listener) {
        router.roundTripListeners.add(listener);
    }

    @Override
    public List<NodeStatus> nodes() {
        return topology.serving().stream()
                .map(node -> {
                    RuntimeException problem = node.problem();
                    return new NodeStatus(node.address.toString(), problem == null ? null : problem.getMessage());
                })
                .toList();
    }

    @Override
    public @Nullable String recentRefusal() {
        return router.recentRefusal();
    }

    @Override
    public void close() {
        connector.close();
    }
}
