package dev.weir.sample;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.health.actuate.endpoint.HealthEndpoint;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class ShopHttpTest extends RunningShop {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final String PRODUCT = "/api/products/1";

    @Test
    void aSecondReadComesFromTheCache() {
        HttpResponse<String> first = get(PRODUCT);
        HttpResponse<String> second = get(PRODUCT);

        assertThat(first.headers().firstValue("X-Source")).contains("store");
        assertThat(second.headers().firstValue("X-Source")).contains("cache");
        assertThat(second.body())
                .isEqualTo(first.body())
                .isEqualTo("{\"id\":1,\"name\":\"Stoneware mug\",\"price\":18.50}");
    }

    @Test
    void aReadAfterAnEditIsFresh() {
        get(PRODUCT);

        assertThat(send("PUT", PRODUCT, "{\"name\":\"Tin mug\",\"price\":4}").statusCode())
                .isEqualTo(200);

        HttpResponse<String> read = get(PRODUCT);
        assertThat(read.body()).contains("Tin mug", "4.00");
        assertThat(read.headers().firstValue("X-Source")).contains("store");
    }

    @Test
    void theTwentyFirstReadInAMinuteIsRefused() {
        List<HttpResponse<String>> replies =
                Stream.generate(() -> get(PRODUCT)).limit(21).toList();

        assertThat(replies.subList(0, 20)).allMatch(reply -> reply.statusCode() == 200);
        assertThat(replies.get(0).headers().firstValue("RateLimit-Policy")).contains("\"product-reads\";q=20;w=60");
        assertThat(replies.get(0).headers().firstValue("RateLimit").orElseThrow())
                .contains("r=19");
        HttpResponse<String> refused = replies.get(20);
        assertThat(refused.statusCode()).isEqualTo(429);
        assertThat(refused.headers().firstValue("Retry-After")).contains("60");
        assertThat(refused.body()).contains("violated-policies", "product-reads");
    }

    @Test
    void aStampedeLoadsOnce() {
        assertThat(send("POST", PRODUCT + "/stampede", "").body()).isEqualTo("{\"callers\":50,\"loads\":1}");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{",
                "{}",
                "{\"name\":\" \",\"price\":1}",
                "{\"name\":\"\\u200b\\u00a0\",\"price\":1}",
                "{\"name\":\"x\",\"price\":\"\"}",
                "{\"name\":\"x\",\"price\":\"1.250,00\"}",
                "{\"name\":\"x\",\"price\":\"12 50\"}",
                "{\"name\":\"x\",\"price\":\"1e3\"}",
                "{\"name\":\"x\",\"price\":1000000}",
                "{\"name\":\"x\",\"price\":-1}",
                "{\"name\":\"x\",\"price\":0.001}"
            })
    void aBadEditIsRefusedAndChangesNothing(String body) {
        assertThat(send("PUT", PRODUCT, body).statusCode()).isEqualTo(400);
        assertThat(get(PRODUCT).body()).contains("Stoneware mug");
    }

    @ParameterizedTest
    @ValueSource(strings = {"12.50", "12,50", "12,5", " 12.5 ", "€12.50", "12,50\u00a0€"})
    void anEditIsReadAsPeopleTypeIt(String price) {
        String edit = "{\"name\":\"\u00a0Tin  mug \",\"price\":\"" + price + "\"}";

        assertThat(send("PUT", PRODUCT, edit).body()).isEqualTo("{\"id\":1,\"name\":\"Tin mug\",\"price\":12.50}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"0", "101", "fast"})
    void aBadOverrideIsRefusedAndChangesNothing(String rate) {
        assertThat(send("PUT", "/api/live/override?perSecond=" + rate, "").statusCode())
                .isEqualTo(400);
        assertThat(get("/api/live").body()).isEqualTo("{\"perSecond\":5,\"bannedForSeconds\":0}");
    }

    @Test
    void anUnknownProductIsNotFound() {
        assertThat(send("PUT", "/api/products/99", "{\"name\":\"x\",\"price\":1}")
                        .statusCode())
                .isEqualTo(404);
        assertThat(get("/api/products/99").statusCode()).isEqualTo(404);
        assertThat(send("POST", "/api/products/99/stampede", "").statusCode()).isEqualTo(404);
    }

    /** The leaky bucket makes calls wait, so the browser test covers it with a burst. */
    @ParameterizedTest
    @ValueSource(strings = {"token-bucket", "sliding-log", "sliding-window", "fixed-window"})
    void eachAlgorithmAllowsFive(String algorithm) {
        assertThat(Stream.generate(() -> get("/api/limits/" + algorithm).statusCode())
                        .limit(6))
                .containsExactly(200, 200, 200, 200, 200, 429);
    }

    @Test
    void theNearestShopToAShopIsItself() {
        JsonNode shop = json(get("/api/shops")).get(7);

        JsonNode hits = json(get("/api/shops/near?km=3&lon=" + shop.get("lon") + "&lat=" + shop.get("lat")));

        assertThat(hits.get(0).get("name")).isEqualTo(shop.get("name"));
        assertThat(hits.valueStream().map(hit -> hit.get("km").asDouble()))
                .hasSize(5)
                .isSorted();
    }

    @Test
    void swappedCoordinatesAreExplained() {
        HttpResponse<String> reply = get("/api/shops/near?lon=39.9&lat=116.4");

        assertThat(reply.statusCode()).isEqualTo(400);
        assertThat(reply.body()).contains("swapped");
    }

    @Test
    void theActuatorShowsHealthAndWeirsEndpointAndNoOther() {
        assertThat(get("/actuator/health").statusCode()).isEqualTo(200);
        assertThat(get("/actuator/weir").statusCode()).isEqualTo(200);
        assertThat(get("/actuator/env").statusCode()).isEqualTo(404);
    }

    @Test
    void anOutageCannotTakeTheShopOutOfService(@Autowired HealthEndpoint health) {
        assertThat(health.healthForPath("weir")).isNotNull();
        assertThat(health.healthForPath("redis")).isNull();
    }

    @Test
    void aChangeThatRedisDoesNotConfirmHasAnUnknownOutcome(@Autowired RedisConnectionFactory redis) {
        try (RedisConnection connection = redis.getConnection()) {
            connection.serverCommands().setConfig("min-replicas-to-write", "1");
            try {
                assertThat(List.of(
                                send("PUT", "/api/live/override?perSecond=3", ""),
                                send("DELETE", "/api/live/override", ""),
                                send("PUT", "/api/live/ban", ""),
                                send("DELETE", "/api/live/ban", "")))
                        .allSatisfy(reply -> {
                            assertThat(reply.statusCode()).isEqualTo(503);
                            assertThat(reply.body()).contains("the outcome is unknown");
                        });
            } finally {
                connection.serverCommands().setConfig("min-replicas-to-write", "0");
            }
        }
    }

    private HttpResponse<String> get(String path) {
        return send("GET", path, "");
    }

    private HttpResponse<String> send(String method, String path, String json) {
        HttpRequest request = HttpRequest.newBuilder(URI.create(url(path)))
                .method(method, BodyPublishers.ofString(json))
                .header("Content-Type", "application/json")
                .build();
        return HTTP.sendAsync(request, BodyHandlers.ofString()).join();
    }

    private static JsonNode json(HttpResponse<String> reply) {
        return JsonMapper.shared().readTree(reply.body());
    }
}
