package dev.weir.internal.redis.connection;

import dev.weir.internal.redis.ConnectionFactories;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;

/** Where the application's Redis is and how to log in to it. */
public final class RedisSetup {

    public enum Mode {
        STANDALONE,
        STATIC_REPLICAS,
        SENTINEL,
        CLUSTER
    }

    private final RedisConfiguration servers;
    private final LettuceClientConfiguration client;
    private final Mode mode;
    private final List<ServerAddress> seeds;

    /** By whether it is for a Sentinel. Each is made once, as a provider may start threads to renew its token. */
    private final Map<Boolean, Optional<RedisCredentialsProvider>> logins = new ConcurrentHashMap<>();

    public RedisSetup(RedisConfiguration servers, LettuceClientConfiguration client) {
        ConnectionFactories.completeLogins(servers, client);
        this.servers = servers;
        this.client = client;
        if (servers instanceof RedisStandaloneConfiguration one) {
            mode = Mode.STANDALONE;
            seeds = List.of(address(one));
        } else if (servers instanceof RedisStaticMasterReplicaConfiguration replicated) {
            mode = Mode.STATIC_REPLICAS;
            seeds = replicated.getNodes().stream().map(RedisSetup::address).toList();
        } else if (servers instanceof RedisSentinelConfiguration sentinel) {
            mode = Mode.SENTINEL;
            seeds = addresses(sentinel.getSentinels());
        } else if (servers instanceof RedisClusterConfiguration cluster) {
            mode = Mode.CLUSTER;
            seeds = addresses(cluster.getClusterNodes());
        } else {
            throw new IllegalStateException(
                    "Weir cannot copy a " + servers.getClass().getSimpleName()
                            + ". It reaches Redis over TCP: one server, static replicas, Sentinel or Cluster.");
        }
        if (seeds.isEmpty()) {
            throw new IllegalStateException(
                    "The Redis settings name no server. List the nodes under spring.data.redis.");
        }
    }

    /**
     * Copies a connection factory's settings, with whatever the application's customizers changed.
     *
     * @throws IllegalStateException if they cannot be copied
     */
    public static RedisSetup of(LettuceConnectionFactory factory) {
        return new RedisSetup(ConnectionFactories.servers(factory), factory.getClientConfiguration());
    }

    private static ServerAddress address(RedisStandaloneConfiguration server) {
        // Boot reports port -1 for a URL that has none.
        return new ServerAddress(
                server.getHostName(), server.getPort() < 0 ? RedisURI.DEFAULT_REDIS_PORT : server.getPort());
    }

    private static List<ServerAddress> addresses(Collection<RedisNode> nodes) {
        return nodes.stream()
                .map(node -> new ServerAddress(
                        Objects.requireNonNull(node.getHost()), Objects.requireNonNull(node.getPort())))
                .toList();
    }

    public LettuceConnectionFactory newFactory() {
        return new LettuceConnectionFactory(servers, client);
    }

    public Mode mode() {
        return mode;
    }

    public List<ServerAddress> seeds() {
        return seeds;
    }

    LettuceClientConfiguration client() {
        return client;
    }

    public String masterName() {
        return Objects.requireNonNull(Objects.requireNonNull(((RedisSentinelConfiguration) servers).getMaster())
                .getName());
    }

    RedisURI.Builder uri(ServerAddress address, boolean ofSentinel) {
        RedisURI.Builder uri = RedisURI.Builder.redis(address.host(), address.port())
                .withSsl(client.isUseSsl())
                .withVerifyPeer(client.getVerifyMode())
                .withStartTls(client.isStartTls());
        logins.computeIfAbsent(ofSentinel, this::login).ifPresent(uri::withAuthentication);
        if (!ofSentinel && servers instanceof RedisConfiguration.WithDatabaseIndex numbered) {
            uri.withDatabase(numbered.getDatabase());
        }
        client.getClientName().ifPresent(uri::withClientName);
        return uri;
    }

    private Optional<RedisCredentialsProvider> login(boolean ofSentinel) {
        RedisCredentialsProviderFactory factory =
                client.getRedisCredentialsProviderFactory().orElseGet(() -> new RedisCredentialsProviderFactory() {});
        return Optional.ofNullable(
                ofSentinel
                        ? factory.createSentinelCredentialsProvider((RedisSentinelConfiguration) servers)
                        : factory.createCredentialsProvider(servers));
    }
}
