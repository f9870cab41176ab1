package dev.weir.protocols;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.jayway.jsonpath.JsonPath;
import dev.weir.cache.Caches;
import dev.weir.limit.Decision;
import dev.weir.limit.Limit;
import dev.weir.limit.RateLimitExceededException;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import dev.weir.testing.TestRedis;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.WebApplicationType;

/** Runs each query of the Grafana dashboard on a real Prometheus that scrapes two nodes. */
@Timeout(90)
@EnabledIfSystemProperty(
        named = "test.prometheus",
        matches = ".+",
        disabledReason = "-Dtest.prometheus must name its program")
class DashboardTest {

    private static final Pattern LABEL_VALUES = Pattern.compile("label_values\\((.+), (\\w+)\\)");

    private final int port = TestRedis.freePort();

    @Test
    void everyQueryGivesNumbers(@TempDir Path folder) throws IOException, InterruptedException {
        String dashboard = Files.readString(Path.of("../docs/grafana.json"));
        List<String> queries = new ArrayList<>(JsonPath.<List<String>>read(dashboard, "$.panels[*].targets[*].expr"));
        JsonPath.<List<String>>read(dashboard, "$.templating.list[?(@.type == 'query')].query")
                .forEach(query ->
                        queries.add(LABEL_VALUES.matcher(query).replaceFirst("count($1) by ($2) unless count($1)")));
        assertThat(queries).hasSizeGreaterThan(25);

        try (Service service = new Service(WebApplicationType.SERVLET, Set.of(Service.Library.ACTUATOR), Shop.class)
                .with(
                        "management.endpoints.web.exposure.include=prometheus",
                        "weir.limits.jobs.concurrent=1",
                        "weir.limits.log-in.tiers.gold.rate=1000/s")
                .start()) {
            service.limiter("log-in").override("acme", Limit.of("9/s"), Duration.ofHours(1));
            service.limiter("log-in").block("mallory", Duration.ofHours(1));
            Process prometheus = startPrometheus(service, folder);
            try {
                Service.await()
                        .atMost(Duration.ofSeconds(60))
                        .pollInterval(Duration.ofMillis(300))
                        .ignoreExceptions()
                        .untilAsserted(() -> {
                            work(service);
                            assertThat(values("sum(up)")).containsExactly(2.0);
                            assertThat(queries)
                                    .allSatisfy(query ->
                                            assertThat(values(query)).as(query).anyMatch(Double::isFinite));
                        });

                assertThat(values(panel(dashboard, "Nodes that cannot reach Redis")))
                        .containsExactly(0.0);
                assertThat(values(panel(dashboard, "Overrides in force"))).containsExactlyInAnyOrder(0.0, 1.0);
                assertThat(values(panel(dashboard, "Blocked keys"))).containsExactlyInAnyOrder(0.0, 1.0);
                assertThat(values(panel(dashboard, "Hit ratio")))
                        .singleElement()
                        .matches(ratio -> ratio > 0 && ratio < 1);
            } finally {
                prometheus.destroyForcibly().waitFor();
            }
        }
    }

    private static void work(Service service) {
        for (int node = 0; node < 2; node++) {
            RateLimiters limiters = service.bean(node, RateLimiters.class);
            limiters.get("log-in").tryAcquire("ann");
            limiters.get("log-in").withTier("gold").tryAcquire("bob", 2);
            RateLimiter jobs = limiters.get("jobs");
            Decision running = jobs.tryAcquire("ann");
            assertThatThrownBy(() -> jobs.acquire("ann", 1, Duration.ofMillis(50)))
                    .isInstanceOf(RateLimitExceededException.class);
            jobs.release(running);
            List.of("kettle", "kettle", "skip").forEach(service.bean(node, Shop.class)::find);
            service.bean(node, Caches.class).invalidateTag("of kettle");
        }
    }

    private Process startPrometheus(Service service, Path folder) throws IOException {
        Path settings = Files.writeString(folder.resolve("prometheus.yml"), """
                scrape_configs:
                  - job_name: shop
                    scrape_interval: 500ms
                    metrics_path: /actuator/prometheus
                    static_configs: [targets: ['%s', '%s']]
                """.formatted(
                        service.url(0, "http", "").getAuthority(),
                        service.url(1, "http", "").getAuthority()));
        return new ProcessBuilder(
                        System.getProperty("test.prometheus"),
                        "--config.file=" + settings,
                        "--storage.tsdb.path=" + folder.resolve("data"),
                        "--web.listen-address=127.0.0.1:" + port)
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("log").toFile())
                .start();
    }

    private static String panel(String dashboard, String title) {
        return JsonPath.<List<String>>read(dashboard, "$.panels[?(@.title == '" + title + "')].targets[0].expr")
                .get(0);
    }

    /** Fills in the variables as Grafana would. */
    private List<Double> values(String query) throws IOException, InterruptedException {
        String filled =
                query.replace("$__rate_interval", "30s").replace("$job", "shop").replaceAll("\\$(limit|cache)", ".*");
        URI address = URI.create("http://127.0.0.1:" + port + "/api/v1/query?query="
                + URLEncoder.encode(filled, StandardCharsets.UTF_8));
        String reply = Service.HTTP
                .send(HttpRequest.newBuilder(address).build(), HttpResponse.BodyHandlers.ofString())
                .body();
        assertThat(reply).as(filled).contains("\"status\":\"success\"");
        return JsonPath.<List<String>>read(reply, "$.data.result[*].value[1]").stream()
                .map(value -> Double.valueOf(value.replace("Inf", "Infinity")))
                .toList();
    }
}
