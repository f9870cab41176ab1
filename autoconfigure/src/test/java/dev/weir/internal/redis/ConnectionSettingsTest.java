package dev.weir.internal.redis;

import static dev.weir.internal.redis.Scripts.failureOfIncrement;
import static dev.weir.internal.redis.Scripts.increment;
import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.internal.embedded.RedisProcess;
import dev.weir.internal.redis.connection.RedisSetup;
import dev.weir.internal.redis.lettuce.LettuceGateway;
import dev.weir.keyspace.BigKey;
import dev.weir.keyspace.Keyspace;
import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.Server;
import dev.weir.testing.TestRedis;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.protocol.ProtocolVersion;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.LettuceClientOptionsBuilderCustomizer;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSocketConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;

@Tag("redis")
class ConnectionSettingsTest {

    private static TestRedis redis;
    private static Certificate certificate;
    private static int tlsPort;

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        certificate = Certificate.createIn(directory);
        tlsPort = TestRedis.freePort();
        redis = TestRedis.start(
                "requirepass admin-secret",
                "user shop on >shop-secret ~* &* +@all",
                "tls-port " + tlsPort,
                "tls-cert-file " + certificate.pem(),
                "tls-key-file " + certificate.key(),
                "tls-ca-cert-file " + certificate.pem());
    }

    @AfterAll
    static void stop() {
        redis.close();
    }

    private static App.Builder asShop() {
        return App.on(redis).properties("spring.data.redis.username=shop", "spring.data.redis.password=shop-secret");
    }

    private static void assertWorks(App.Builder builder, Server server, int database) {
        try (App app = builder.start()) {
            Heard heard = new Heard();
            app.gateway().subscribe(app.prefix(), heard);
            assertThat(heard.events).containsExactly("up");
            increment(app.gateway(), app.prefix());
            server.commands().select(database);
            assertThat(server.commands().get(app.prefix())).isEqualTo("1");
        }
    }

    private static App.Builder withFactory(App.Builder builder, String name, RedisConfiguration servers) {
        return builder.customize(context -> context.registerBean(
                name, LettuceConnectionFactory.class, () -> new LettuceConnectionFactory(servers)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void mutualTlsAUserAndADatabaseComeFromBootsProperties(String client) {
        App.Builder secure = asShop().autoConfigure(SslAutoConfiguration.class)
                .properties(
                        "spring.data.redis.client-type=" + client,
                        "spring.data.redis.port=" + tlsPort,
                        "spring.data.redis.database=3",
                        "spring.data.redis.ssl.bundle=redis",
                        "spring.ssl.bundle.pem.redis.truststore.certificate=" + certificate.pem(),
                        "spring.ssl.bundle.pem.redis.keystore.certificate=" + certificate.pem(),
                        "spring.ssl.bundle.pem.redis.keystore.private-key=" + certificate.key());

        assertWorks(secure, redis.server(), 3);
    }

    @Test
    void anUntrustedCertificateIsNeverAccepted() {
        String url = "spring.data.redis.url=rediss://shop:shop-secret@127.0.0.1:" + tlsPort;
        try (App app = App.builder().properties(url).start()) {
            assertThat(failureOfIncrement(app.gateway(), "k")).hasMessageContaining("certif");
        }
    }

    @Test
    void aUrlCarriesTheUserAndTheDatabase() {
        String url = "redis://shop:shop-secret@" + redis.server().address() + "/5";

        assertWorks(App.builder().properties("spring.data.redis.url=" + url), redis.server(), 5);
    }

    @Test
    void aCustomizerOfTheApplicationsClientApplies() {
        App.Builder resp2 = asShop().properties("spring.data.redis.client-name=old")
                .bean(
                        "resp2",
                        LettuceClientOptionsBuilderCustomizer.class,
                        options -> options.protocolVersion(ProtocolVersion.RESP2));

        try (App app = resp2.start()) {
            Heard heard = new Heard();
            app.gateway().subscribe("news", heard);
            until(() -> redis.commands()
                    .clientList()
                    .lines()
                    .anyMatch(line -> line.contains("name=old") && line.contains("sub=1")));
            redis.commands().publish("news", "hello");

            until(() -> heard.last().equals("hello"));
            assertThat(heard.events).containsExactly("up", "hello");
            assertThat(increment(app.gateway(), app.prefix())).isEqualTo(1);
        }
    }

    @Test
    void staticReplicasAreAskedWhichIsThePrimary() {
        Server primary = TestRedis.single().server();
        try (TestRedis replica = TestRedis.start("replicaof 127.0.0.1 " + TestRedis.freePort())) {
            RedisStaticMasterReplicaConfiguration own = new RedisStaticMasterReplicaConfiguration(
                    RedisProcess.HOST, replica.server().port());
            own.addNode(RedisProcess.HOST, primary.port());

            assertWorks(App.builder().staticReplicas(replica.server().port(), primary.port()), primary, 0);
            assertWorks(withFactory(App.builder(), "own", own), primary, 0);
        }
    }

    @Test
    void scansWorkBesideAnotherClient() {
        try (App app = App.on(TestRedis.single())
                .properties("spring.data.redis.client-type=jedis")
                .start()) {
            TestRedis.single().commands().set(app.prefix() + ":big", "value");

            assertThat(app.get(RedisConnectionFactory.class)).isNotInstanceOf(LettuceConnectionFactory.class);
            assertThat(app.get(Keyspace.class).bigKeys(app.prefix() + ":big", 1))
                    .extracting(BigKey::length)
                    .containsExactly(5L);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void aConfigurationBeanBeatsThePropertiesAsItDoesForTheApplication(String client) {
        Server named = TestRedis.single().server();
        App.Builder application = asShop().properties("spring.data.redis.client-type=" + client);

        assertWorks(
                application.bean(
                        "server",
                        RedisStandaloneConfiguration.class,
                        new RedisStandaloneConfiguration(RedisProcess.HOST, named.port())),
                named,
                0);

        RedisClusterConfiguration cluster = new RedisClusterConfiguration(
                List.of(TestRedis.cluster().server().address()));
        try (App app = application
                .bean("cluster", RedisClusterConfiguration.class, cluster)
                .start()) {
            assertThat(app.gateway().primaries()).hasSize(3);
        }
    }

    @ParameterizedTest
    @CsvSource({"false, false", "true, false", "true, true"})
    void aProxiedFactoryIsFollowedToItsServer(boolean subclass, boolean opaque) {
        LettuceConnectionFactory target = new LettuceConnectionFactory(new RedisClusterConfiguration(
                List.of(TestRedis.cluster().server().address())));
        target.afterPropertiesSet();
        ProxyFactory proxies = new ProxyFactory(target);
        proxies.setProxyTargetClass(subclass);
        proxies.setOpaque(opaque);

        try (App app = asShop().bean(
                        "traced", RedisConnectionFactory.class, (RedisConnectionFactory) proxies.getProxy())
                .start()) {
            increment(app.gateway(), app.prefix());

            assertThat(TestRedis.cluster().commands().get(app.prefix())).isEqualTo("1");
            assertThat(app.get(Keyspace.class).scan(app.prefix() + "*"))
                    .containsExactlyInAnyOrder(app.prefix(), app.prefix() + ":{nodes}:seen");
        } finally {
            target.destroy();
        }
    }

    @Test
    void aCredentialsFactoryIsAskedOnceHoweverOftenWeirConnects() {
        AtomicInteger asked = new AtomicInteger();
        RedisCredentialsProviderFactory logins = new RedisCredentialsProviderFactory() {
            @Override
            public RedisCredentialsProvider createCredentialsProvider(RedisConfiguration servers) {
                asked.incrementAndGet();
                return RedisCredentialsProvider.from(() -> RedisCredentials.just("shop", "shop-secret"));
            }
        };
        LettuceClientConfiguration client = LettuceClientConfiguration.builder()
                .redisCredentialsProviderFactory(logins)
                .build();
        try (Relay relay = Relay.to(redis);
                LettuceGateway gateway = LettuceGateway.open(
                        new RedisSetup(new RedisStandaloneConfiguration(RedisProcess.HOST, relay.port()), client),
                        Duration.ofSeconds(20),
                        "weir")) {
            gateway.subscribe("news", new Heard());
            relay.cut();
            until(() -> !gateway.isAvailable("k"));
            relay.restore();
            until(() -> gateway.isAvailable("k"));

            assertThat(asked).hasValue(1);
        }
    }

    @Test
    void aServerThatRefusesTheSettingsStopsStartUp() {
        assertThatThrownBy(asShop().properties("spring.data.redis.password=wrong")::start)
                .hasMessageContainingAll("WRONGPASS", "spring.data.redis.username and password");
        assertThatThrownBy(App.on(redis)::start).hasMessageContaining("NOAUTH");
        assertThatThrownBy(asShop().properties("spring.data.redis.database=99")::start)
                .hasMessageContaining("spring.data.redis.database");
        assertThatThrownBy(asShop().properties("spring.data.redis.cluster.nodes="
                        + redis.server().address())::start)
                .hasMessageContaining("this server is no Cluster");
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void aRefusalStopsStartUpThoughTheNextAttemptFailsInAnotherWay(CapturedOutput log) {
        try (Relay relay = Relay.to(redis)) {
            RedisCredentialsProviderFactory logins = new RedisCredentialsProviderFactory() {
                @Override
                public RedisCredentialsProvider createCredentialsProvider(RedisConfiguration servers) {
                    return RedisCredentialsProvider.from(() -> {
                        if (log.getAll().contains("WRONGPASS")) {
                            relay.cut();
                        }
                        return RedisCredentials.just("shop", "wrong");
                    });
                }
            };
            RedisSetup setup = new RedisSetup(
                    new RedisStandaloneConfiguration(RedisProcess.HOST, relay.port()),
                    LettuceClientConfiguration.builder()
                            .redisCredentialsProviderFactory(logins)
                            .build());

            assertThatThrownBy(() -> LettuceGateway.open(setup, Duration.ofSeconds(20), "weir")
                            .close())
                    .hasMessageContaining("WRONGPASS");
        }
    }

    @Test
    void aClusterNamedAsOneServerStopsStartUp() {
        App.Builder mistaken = App.builder()
                .properties(TestRedis.properties(TestRedis.cluster().server().port()));

        assertThatThrownBy(mistaken::start).hasMessageContaining("spring.data.redis.cluster.nodes");
    }

    @Test
    void aSetUpThatCannotBeCopiedStopsStartUp(@TempDir Path directory) {
        RedisConfiguration socket =
                new RedisSocketConfiguration(directory.resolve("redis.sock").toString());
        RedisConfiguration tcp = new RedisStaticMasterReplicaConfiguration(
                RedisProcess.HOST, redis.server().port());

        assertThatThrownBy(withFactory(App.builder(), "own", socket)::start).hasMessageContaining("over TCP");
        assertThatThrownBy(withFactory(withFactory(App.builder(), "one", tcp), "two", tcp)::start)
                .hasMessageContainingAll("[one, two]", "@Primary");
    }

    @Test
    void nothingConnectsWhenWeirIsOff() {
        try (Relay relay = Relay.to(redis);
                App app = App.on(relay).properties("weir.enabled=false").start()) {
            assertThat(app.context().getBeansOfType(RedisGateway.class)).isEmpty();
            assertThat(relay.connections()).isZero();
        }
    }
}
