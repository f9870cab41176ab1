package dev.weir.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.compatibility.shop.ShopApplication;
import dev.weir.testing.ChildJvm;
import dev.weir.testing.TestRedis;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The shop in a JVM of its own, on one version of Weir. All tests share the nodes, which end with this JVM. */
final class Node {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final Map<List<Object>, Node> STARTED = new HashMap<>();

    private final Version version;
    private final ChildJvm jvm;
    private final String address;

    private Node(Version version, TestRedis redis) throws IOException {
        this.version = version;
        List<String> properties = new ArrayList<>(List.of(redis.properties()));
        if (!Version.releaseIsTheFirst()) {
            properties.add("weir.spring-cache.enabled=true");
        }
        if (redis.isCluster()) {
            // This chooses Redis, so today's code keeps Spring's entries where other applications can share them.
            properties.add("spring.cache.redis.time-to-live=10m");
        }
        String[] arguments = properties.stream().map(pair -> "--" + pair).toArray(String[]::new);
        jvm = new ChildJvm(version.classPath(), "256m", ShopApplication.class, arguments);
        Runtime.getRuntime().addShutdownHook(new Thread(jvm::close));
        assertThat(Path.of(URI.create(jvm.hear()))).as("the jar in use").isEqualTo(version.jar());
        assertThat(jvm.hear()).as("Boot's version").startsWith(version == Version.TODAY_ON_BOOT_3 ? "3.5." : "4.");
        address = "http://127.0.0.1:" + jvm.hear();
        // Without the channel a local copy lives a second, and would seem to obey a message that it never got.
        TestRedis.until(() ->
                json("/actuator/health/weir").at("/details/channelConnected").asBoolean());
    }

    static synchronized Node of(Version version, TestRedis redis) {
        return STARTED.computeIfAbsent(List.of(version, redis), first -> {
            try {
                return new Node(version, redis);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    /** Sends a request such as {@code DELETE /actuator/weir/caches?tag=a}, for a tenant. */
    CompletableFuture<HttpResponse<String>> send(String requestLine, String tenant) {
        String[] parts = requestLine.split(" ", 2);
        HttpRequest request = HttpRequest.newBuilder(URI.create(address + parts[1]))
                .method(parts[0], HttpRequest.BodyPublishers.noBody())
                .header("Tenant", tenant)
                .header("Content-Type", "application/json")
                .timeout(Duration.ofSeconds(30))
                .build();
        return HTTP.sendAsync(request, HttpResponse.BodyHandlers.ofString());
    }

    HttpResponse<String> send(String requestLine) {
        return send(requestLine, "acme").join();
    }

    /** Returns the body of a {@code GET} that must succeed. */
    String get(String path) {
        HttpResponse<String> response = send("GET " + path);
        assertThat(response.statusCode())
                .as("%s on %s: %s", path, version, response.body())
                .isEqualTo(200);
        return response.body();
    }

    JsonNode json(String path) {
        return JsonMapper.shared().readTree(get(path));
    }
}
