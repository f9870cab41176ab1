package dev.weir.internal.redis.connection;

import dev.weir.internal.async.Futures;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.metrics.CommandLatencyRecorder;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.springframework.util.ClassUtils;

/**
 * Opens the gateway's connections, and holds what they share. Lettuce's own reconnecting is off, so a connection that
 * breaks fails what it holds and is never used again: no command is buffered or replayed.
 */
public final class Connector implements AutoCloseable {

    /** Short, so that an attempt lost in a dead network does not delay the one that would succeed. */
    private static final Duration LEAST_CONNECT_TIMEOUT = Duration.ofMillis(1200);

    private final RedisSetup setup;
    private final Monitor monitor = new Monitor();
    private final Deadlines deadlines;
    private final Sharding sharding;

    private final Duration connectTimeout;
    private final ClientResources resources;
    private final RedisClient client;
    private final Set<Executor> ioThreads = new CopyOnWriteArraySet<>();

    public Connector(RedisSetup setup, Duration timeout, String keyPrefix) {
        this.setup = setup;
        sharding = new Sharding(setup, keyPrefix);
        Duration handshake = timeout.multipliedBy(4);
        connectTimeout = handshake.compareTo(LEAST_CONNECT_TIMEOUT) > 0 ? handshake : LEAST_CONNECT_TIMEOUT;
        resources = resources(setup, ioThreads);
        client = RedisClient.create(resources);
        client.setOptions(options(setup.client().getClientOptions().orElseGet(ClientOptions::create), connectTimeout));
        deadlines = new Deadlines(timeout, ioThreads);
    }

    private static ClientOptions options(ClientOptions theirs, Duration connectTimeout) {
        ClientOptions.Builder options = ClientOptions.builder()
                .autoReconnect(false)
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .timeoutOptions(TimeoutOptions.builder().timeoutCommands(false).build())
                .socketOptions(theirs.getSocketOptions()
                        .mutate()
                        .connectTimeout(connectTimeout)
                        .build())
                .sslOptions(theirs.getSslOptions())
                .protocolVersion(theirs.getConfiguredProtocolVersion());
        // Lettuce 6.5, which Boot 3.5.0 has, cannot log in again on an open connection.
        if (ClassUtils.hasMethod(ClientOptions.class, "getReauthenticateBehaviour")) {
            options.reauthenticateBehavior(theirs.getReauthenticateBehaviour());
        }
        return options.build();
    }

    /** Weir has its own I/O threads, which the application cannot stall, but resolves hosts as the application does. */
    private static ClientResources resources(RedisSetup setup, Set<Executor> ioThreads) {
        ClientResources.Builder builder = ClientResources.builder()
                .ioThreadPoolSize(2)
                .computationThreadPoolSize(2)
                .threadFactoryProvider(pool -> Monitor.daemons(pool.replace("lettuce-", "")))
                .commandLatencyRecorder(CommandLatencyRecorder.disabled());
        Optional<ClientResources> applications = setup.client().getClientResources();
        applications.ifPresent(theirs -> builder.socketAddressResolver(theirs.socketAddressResolver())
                .addressResolverGroup(theirs.addressResolverGroup()));
        NettyCustomizer customizer =
                applications.map(ClientResources::nettyCustomizer).orElseGet(() -> new NettyCustomizer() {});
        return builder.nettyCustomizer(new NettyCustomizer() {
                    @Override
                    public void afterBootstrapInitialized(Bootstrap bootstrap) {
                        customizer.afterBootstrapInitialized(bootstrap);
                    }

                    @Override
                    public void afterChannelInitialized(Channel channel) {
                        ioThreads.add(channel.eventLoop());
                        customizer.afterChannelInitialized(channel);
                    }
                })
                .build();
    }

    public Monitor monitor() {
        return monitor;
    }

    public Deadlines deadlines() {
        return deadlines;
    }

    public Sharding sharding() {
        return sharding;
    }

    CompletableFuture<StatefulRedisConnection<byte[], byte[]>> connect(ServerAddress address, boolean toSentinel) {
        return Futures.start(() -> client.connectAsync(ByteArrayCodec.INSTANCE, uri(address, toSentinel))
                .toCompletableFuture());
    }

    public CompletableFuture<StatefulRedisPubSubConnection<byte[], byte[]>> connectPubSub(ServerAddress address) {
        return Futures.start(() -> client.connectPubSubAsync(ByteArrayCodec.INSTANCE, uri(address, false))
                .toCompletableFuture());
    }

    private RedisURI uri(ServerAddress address, boolean toSentinel) {
        return setup.uri(address, toSentinel).withTimeout(connectTimeout).build();
    }

    /** Runs the action on the monitor, perhaps twice, when the connection is lost. */
    public void onLoss(StatefulConnection<?, ?> connection, Runnable action) {
        connection.addListener(new RedisConnectionStateListener() {
            @Override
            public void onRedisDisconnected(RedisChannelHandler<?, ?> handler) {
                monitor.execute(action);
            }
        });
        if (!connection.isOpen()) {
            monitor.execute(action);
        }
    }

    /** Closes a connection, which fails the commands that it holds. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public static void discard(StatefulConnection<?, ?> connection) {
        // Lettuce warns when a connection is closed twice.
        if (!(connection instanceof RedisChannelHandler<?, ?> handler && handler.isClosed())) {
            connection.closeAsync();
        }
    }

    @Override
    public void close() {
        monitor.close();
        deadlines.close();
        try {
            client.shutdown(0, 2, TimeUnit.SECONDS);
        } finally {
            resources.shutdown(0, 2, TimeUnit.SECONDS).awaitUninterruptibly(5, TimeUnit.SECONDS);
        }
    }
}
