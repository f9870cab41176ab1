package dev.weir.internal.redis;

import static dev.weir.internal.redis.Scripts.increment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.geo.GeoIndexes;
import dev.weir.internal.embedded.RedisProcess;
import dev.weir.keyspace.Keyspace;
import dev.weir.testing.App;
import dev.weir.testing.Server;
import dev.weir.testing.TestRedis;
import io.lettuce.core.protocol.ProtocolVersion;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.data.redis.autoconfigure.LettuceClientOptionsBuilderCustomizer;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;

/** On these servers the user {@code default} is off, so whatever works has logged in as the user that was named. */
@Tag("redis")
class UserWithoutPasswordTest {
    private static final String SHOP = "spring.data.redis.username=shop";

    private static TestRedis redis;
    private static Server sentinel;

    @BeforeAll
    static void start() {
        redis = TestRedis.start("user default off", "user shop on nopass ~* &* +@all", "user bank on >secret ~* +@all");
        sentinel = new Server(
                TestRedis.freePort(),
                List.of(
                        "user default off",
                        "user watcher on nopass &* +@all",
                        "sentinel monitor main 127.0.0.1 " + redis.server().port() + " 1",
                        "sentinel auth-user main shop",
                        "sentinel auth-pass main any"));
    }

    @AfterAll
    static void stop() {
        sentinel.close();
        redis.close();
    }

    static Stream<Named<App.Builder>> waysToNameTheUser() {
        RedisStandaloneConfiguration bean = new RedisStandaloneConfiguration(
                RedisProcess.HOST, redis.server().port());
        bean.setUsername("shop");
        LettuceClientOptionsBuilderCustomizer resp2 = options -> options.protocolVersion(ProtocolVersion.RESP2);
        return Stream.of(
                Named.of("properties", App.on(redis).properties(SHOP)),
                Named.of(
                        "RESP2, and a blank password",
                        App.on(redis)
                                .properties(SHOP, "spring.data.redis.password=")
                                .bean("resp2", LettuceClientOptionsBuilderCustomizer.class, resp2)),
                Named.of(
                        "a URL",
                        App.builder()
                                .properties("spring.data.redis.url=redis://shop:@"
                                        + redis.server().address())),
                Named.of("a bean", App.builder().bean("server", RedisStandaloneConfiguration.class, bean)),
                Named.of(
                        "Sentinel",
                        App.builder()
                                .properties(
                                        SHOP,
                                        "spring.data.redis.sentinel.master=main",
                                        "spring.data.redis.sentinel.username=watcher",
                                        "spring.data.redis.sentinel.nodes=" + sentinel.address())));
    }

    @ParameterizedTest
    @MethodSource("waysToNameTheUser")
    void scriptsScansAndGeoDataLogInAsThatUser(App.Builder application) {
        try (App app = application.start()) {
            assertThat(increment(app.gateway(), app.prefix())).isEqualTo(1);
            assertThat(app.get(Keyspace.class).scan(app.prefix())).containsExactly(app.prefix());
            assertThat(app.get(GeoIndexes.class).get("shops").size()).isZero();
        }
    }

    @Test
    void soItIsBesideAnotherClient() {
        try (App app = App.on(redis)
                .properties(SHOP, "spring.data.redis.client-type=jedis")
                .start()) {
            assertThat(increment(app.gateway(), app.prefix())).isEqualTo(1);
        }
    }

    @Test
    void soItIsOnEachServerOfACluster() {
        TestRedis cluster = TestRedis.cluster();
        String user = "u" + System.nanoTime();
        cluster.servers().forEach(server -> server.call("ACL SETUSER " + user + " on nopass ~* &* +@all"));
        try (App app =
                App.on(cluster).properties("spring.data.redis.username=" + user).start()) {
            assertThat(app.get(Keyspace.class).scan(app.prefix())).isEmpty();

            assertThat(cluster.servers())
                    .allSatisfy(
                            server -> assertThat(server.commands().clientList().lines())
                                    .filteredOn(client -> client.contains("user=" + user))
                                    .hasSizeGreaterThan(2)
                                    .anyMatch(client -> client.contains("cmd=scan")));
        }
    }

    @Test
    void soItIsForTheGeoUrl() {
        try (App app = App.builder()
                .properties(
                        "weir.redis.enabled=false",
                        "weir.geo.url=redis://shop:@" + redis.server().address())
                .start()) {
            assertThat(app.get(GeoIndexes.class).get("shops").size()).isZero();
        }
    }

    @Test
    void aUserWhoNeedsAPasswordStopsStartUp() {
        assertThatThrownBy(App.on(redis).properties("spring.data.redis.username=bank")::start)
                .hasMessageContainingAll("WRONGPASS", "spring.data.redis.username and password");
    }
}
