package dev.weir.internal.redis.lettuce;

import dev.weir.internal.redis.ConnectionFactories;
import dev.weir.internal.redis.connection.RedisSetup;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.SslOptions;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisPassword;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.StringUtils;

/** Finds the Redis that an application uses. It never guesses: a wrong guess would look like an endless outage. */
public final class BootRedisSettings {

    private static final String PREFIX = "spring.data.redis.";
    private static final String BOOT = DataRedisConnectionDetails.class.getPackageName();

    private static final List<Class<? extends RedisConfiguration>> SETUPS = List.of(
            RedisSentinelConfiguration.class,
            RedisClusterConfiguration.class,
            RedisStaticMasterReplicaConfiguration.class,
            RedisStandaloneConfiguration.class);

    private BootRedisSettings() {}

    /**
     * Copies the application's Lettuce connection factory. With another client or several factories, it reads the Redis
     * configuration beans and Boot's connection details, provided that they are what the application goes by.
     *
     * @throws IllegalStateException if neither can be done
     */
    public static RedisSetup find(ConfigurableListableBeanFactory beans, Environment environment) {
        if (ConnectionFactories.unwrap(
                        beans.getBeanProvider(RedisConnectionFactory.class).getIfUnique())
                instanceof LettuceConnectionFactory factory) {
            return RedisSetup.of(factory);
        }
        DataRedisConnectionDetails details =
                beans.getBeanProvider(DataRedisConnectionDetails.class).getIfUnique();
        if (details == null) {
            throw new IllegalStateException("Weir found no Redis settings. Do not exclude DataRedisAutoConfiguration, "
                    + "or define one LettuceConnectionFactory bean.");
        }
        List<String> factories = List.of(beans.getBeanNamesForType(RedisConnectionFactory.class));
        RedisConfiguration bean = configurationBean(beans, details);
        boolean detailsWereGiven = bean != null
                || !propertiesThatNameAServer(environment).isEmpty()
                || !details.getClass().getName().startsWith(BOOT);
        if (!detailsWereGiven && !factories.stream().allMatch(name -> isBoots(beans, name))) {
            throw new IllegalStateException("Weir cannot copy the Redis settings of " + factories
                    + ". Name the server in spring.data.redis.*, or mark one LettuceConnectionFactory @Primary.");
        }
        boolean tlsUrl = url(environment).startsWith("rediss:");
        return new RedisSetup(bean != null ? bean : servers(details), client(BootDetails.sslBundle(details), tlsUrl));
    }

    /** Boot tries each kind of setup in turn, and for each it prefers a bean to the details. */
    private static @Nullable RedisConfiguration configurationBean(
            ConfigurableListableBeanFactory beans, DataRedisConnectionDetails details) {
        Class<?> detailed = addresses(details).getClass();
        for (Class<? extends RedisConfiguration> kind : SETUPS) {
            RedisConfiguration bean = beans.getBeanProvider(kind).getIfUnique();
            if (bean != null || kind == detailed) {
                return bean;
            }
        }
        return null;
    }

    /** Returns the properties that say where Redis is. A blank one, as from an unset variable, says nothing. */
    public static List<String> propertiesThatNameAServer(Environment environment) {
        Binder binder = Binder.get(environment);
        return Stream.of("url", "host", "port", "sentinel.nodes", "cluster.nodes", "masterreplica.nodes")
                .map(name -> PREFIX + name)
                .filter(name -> Stream.of(binder.bind(name, String[].class).orElse(new String[0]))
                        .anyMatch(StringUtils::hasText))
                .toList();
    }

    private static String url(Environment environment) {
        return environment.getProperty(PREFIX + "url", "");
    }

    private static boolean isBoots(ConfigurableListableBeanFactory beans, String name) {
        return beans.containsBeanDefinition(name)
                && String.valueOf(beans.getBeanDefinition(name).getFactoryBeanName())
                        .startsWith(BOOT);
    }

    private static RedisConfiguration servers(DataRedisConnectionDetails details) {
        RedisConfiguration servers = addresses(details);
        RedisConfiguration.WithAuthentication login = (RedisConfiguration.WithAuthentication) servers;
        login.setUsername(details.getUsername());
        login.setPassword(RedisPassword.of(details.getPassword()));
        return servers;
    }

    private static RedisConfiguration addresses(DataRedisConnectionDetails details) {
        DataRedisConnectionDetails.Sentinel sentinel = details.getSentinel();
        if (sentinel != null) {
            RedisSentinelConfiguration servers = new RedisSentinelConfiguration().master(sentinel.getMaster());
            sentinel.getNodes().forEach(node -> servers.sentinel(node.host(), node.port()));
            servers.setDatabase(sentinel.getDatabase());
            servers.setSentinelUsername(sentinel.getUsername());
            servers.setSentinelPassword(RedisPassword.of(sentinel.getPassword()));
            return servers;
        }
        DataRedisConnectionDetails.Cluster cluster = details.getCluster();
        if (cluster != null) {
            RedisClusterConfiguration servers = new RedisClusterConfiguration();
            cluster.getNodes().forEach(node -> servers.clusterNode(node.host(), node.port()));
            return servers;
        }
        List<DataRedisConnectionDetails.Node> replicated = BootDetails.masterReplicaNodes(details);
        if (!replicated.isEmpty()) {
            DataRedisConnectionDetails.Node first = replicated.get(0);
            RedisStaticMasterReplicaConfiguration servers =
                    new RedisStaticMasterReplicaConfiguration(first.host(), first.port());
            replicated.stream().skip(1).forEach(node -> servers.addNode(node.host(), node.port()));
            servers.setDatabase(standalone(details).getDatabase());
            return servers;
        }
        DataRedisConnectionDetails.Standalone one = standalone(details);
        RedisStandaloneConfiguration server = new RedisStandaloneConfiguration(one.getHost(), one.getPort());
        server.setDatabase(one.getDatabase());
        return server;
    }

    private static DataRedisConnectionDetails.Standalone standalone(DataRedisConnectionDetails details) {
        return Objects.requireNonNull(details.getStandalone(), "The Redis connection details name no server");
    }

    private static LettuceClientConfiguration client(@Nullable SslBundle bundle, boolean tlsUrl) {
        LettuceClientConfiguration.LettuceClientConfigurationBuilder client = LettuceClientConfiguration.builder();
        if (bundle != null) {
            SslOptions.Builder tls = SslOptions.builder()
                    .keyManager(bundle.getManagers().getKeyManagerFactory())
                    .trustManager(bundle.getManagers().getTrustManagerFactory());
            if (bundle.getOptions().getCiphers() != null) {
                tls.cipherSuites(bundle.getOptions().getCiphers());
            }
            if (bundle.getOptions().getEnabledProtocols() != null) {
                tls.protocols(bundle.getOptions().getEnabledProtocols());
            }
            client.clientOptions(ClientOptions.builder().sslOptions(tls.build()).build());
        }
        if (bundle != null || tlsUrl) {
            client.useSsl();
        }
        return client.build();
    }
}
