package dev.weir.actuate;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.actuate.internal.WeirEndpoint;
import dev.weir.cache.Caches;
import dev.weir.geo.GeoIndexes;
import dev.weir.geo.Position;
import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

@Tag("redis")
class MemoryReportTest {

    @ParameterizedTest
    @MethodSource("dev.weir.testing.TestRedis#both")
    void addsUpThisApplicationsKeysByOwner(TestRedis redis) {
        try (App app = start(App.on(redis))) {
            List.of("ann", "bob", "eve").forEach(app.get(Shop.class)::logIn);
            List.of("kettle", "mug").forEach(app.get(Shop.class)::find);
            app.get(Caches.class).get("big-pages", String.class).put("home", "x".repeat(50_000));
            app.get(GeoIndexes.class).get("shops").put("a", Position.ofLonLat(13.4, 52.5));
            redis.commands().set(app.prefix() + ":c:retired:1", "left by an earlier release");
            redis.commands().set(app.prefix() + ":stray", "x");
            redis.commands().set(app.prefix() + "-neighbour:c:products:1", "x".repeat(100_000));

            JsonNode report = report(app, 2, 60);

            assertThat(report.propertyNames())
                    .containsExactly(
                            "complete",
                            "keys",
                            "bytes",
                            "limits",
                            "caches",
                            "geoIndexes",
                            "cacheVersions",
                            "other",
                            "largest");
            assertThat(report.at("/complete").asBoolean()).isTrue();
            assertThat(report.at("/keys").asInt())
                    .isEqualTo(redis.keys(app.prefix() + ":*").size());
            assertThat(report.at("/caches").propertyNames()).containsExactly("big-pages", "products", "retired");
            assertThat(report.at("/caches/products/keys").asInt()).isEqualTo(2);
            assertThat(report.at("/limits/log-in/keys").asInt()).isEqualTo(3);
            assertThat(report.at("/limits/log-in/bytes").asLong()).isEqualTo(bytes(redis, app.prefix() + ":l:*"));
            assertThat(report.at("/geoIndexes/shops/bytes").asLong()).isEqualTo(bytes(redis, app.prefix() + ":g:*"));
            assertThat(report.at("/cacheVersions/bytes").asLong()).isEqualTo(bytes(redis, app.prefix() + ":c::*"));
            assertThat(report.at("/other/keys").asInt())
                    .as("the stray key, and the list of nodes")
                    .isEqualTo(2);
            assertThat(report.at("/largest")).hasSize(2);
            assertThat(report.at("/largest/0").propertyNames()).containsExactly("key", "type", "length", "bytes");
            assertThat(report.at("/largest/0/key").asString()).startsWith(app.prefix() + ":c:bigpages:home");
        }
    }

    @Test
    void whenTimeRunsOutItSaysThatItIsIncomplete() {
        try (Relay relay = Relay.to(TestRedis.single());
                App app = start(App.on(relay))) {
            assertThat(report(app, 1, 60).at("/complete").asBoolean()).isTrue();
            relay.freeze();

            assertThat(report(app, 1, 1).required("complete").asBoolean()).isFalse();
            relay.restore();
        }
    }

    @Test
    void aConnectionThatHangsHoldsNoRequestAndNoSecondReportStarts() {
        try (Relay relay = Relay.to(TestRedis.single());
                App app = start(App.on(relay))) {
            WeirEndpoint endpoint = app.get(WeirEndpoint.class);
            relay.freeze();

            assertThat(report(app, 1, 1).required("error").asString()).contains("did not accept a connection");
            assertThat(endpoint.report("memory", 1, 1).getStatus()).isEqualTo(409);
            relay.restore();
            until(() -> endpoint.report("memory", 1, 60).getStatus() == 200);
        }
    }

    private static App start(App.Builder builder) {
        return builder.with(Shop.class)
                .properties("management.endpoints.web.exposure.include=weir")
                .start();
    }

    private static JsonNode report(App app, int top, int seconds) {
        return JsonMapper.shared()
                .valueToTree(app.get(WeirEndpoint.class)
                        .report("memory", top, seconds)
                        .getBody());
    }

    private static long bytes(TestRedis redis, String pattern) {
        assertThat(redis.keys(pattern)).isNotEmpty();
        return redis.keys(pattern).stream()
                .mapToLong(redis.commands()::memoryUsage)
                .sum();
    }
}
