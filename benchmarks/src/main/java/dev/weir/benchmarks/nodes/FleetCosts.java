package dev.weir.benchmarks.nodes;

import dev.weir.actuate.internal.WeirEndpoint;
import dev.weir.cache.Cache;
import dev.weir.cache.Caches;
import dev.weir.limit.Limit;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.data.redis.connection.convert.Converters;
import org.springframework.util.Assert;

/** Prints Redis's work for many nodes with many limits and caches, while idle and while watched. */
public final class FleetCosts {

    private static final int NODES = 50;
    private static final int NAMES = 200;
    private static final int KEYS = 60;
    private static final int SECONDS = 60;
    private static final long CONSOLE_POLL_NANOS = TimeUnit.SECONDS.toNanos(2);

    private FleetCosts() {}

    public static void main(String[] args) {
        try (TestRedis redis = TestRedis.start()) {
            App.Builder builder = App.on(redis).properties("management.endpoints.web.exposure.include=weir");
            List<App> nodes =
                    IntStream.range(0, NODES).mapToObj(node -> builder.start()).toList();
            nodes.parallelStream().forEach(FleetCosts::fill);
            WeirEndpoint endpoint = nodes.get(0).get(WeirEndpoint.class);

            System.out.println(
                    "| Who looks | Commands a second | In and out | Redis's CPU | Memory | An answer takes |\n|---|--:|--:|--:|--:|--:|");
            measure("Nobody", redis, null);
            measure(
                    "A console, at one limit",
                    redis,
                    () -> look(endpoint, endpoint.inspect("limits", "limit0", null, null, null, null, null, null)));
            LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(22));
            measure("A console, at the overview", redis, () -> look(endpoint, endpoint.overview()));
        }
        System.exit(0);
    }

    /** The counts differ from name to name, so that they compress no better than real ones. */
    private static void fill(App node) {
        for (int name = 0; name < NAMES; name++) {
            RateLimiter limit = node.get(RateLimiters.class).of("limit" + name, Limit.of("500000/1h"));
            Cache<String> cache = node.get(Caches.class).get("cache" + name, String.class);
            for (int key = 0; key < (name == 0 ? KEYS : 2); key++) {
                String user = UUID.randomUUID().toString();
                limit.tryAcquire(user, ThreadLocalRandom.current().nextInt(1, 500_000));
                limit.tryAcquire(user, 500_000);
                for (int reads = ThreadLocalRandom.current().nextInt(1, 2_000); reads > 0; reads--) {
                    cache.get(user, () -> "value");
                }
            }
        }
    }

    private static void look(WeirEndpoint endpoint, WebEndpointResponse<Map<String, Object>> reply) {
        endpoint.report("changes", null, null);
        Map<?, ?> all = (Map<?, ?>)
                Objects.requireNonNull(Objects.requireNonNull(reply.getBody()).get("allNodes"));
        Assert.state(
                Boolean.TRUE.equals(all.get("complete"))
                        && all.get("nodes") instanceof List<?> nodes
                        && nodes.size() == NODES,
                "A node is missing");
    }

    private static void measure(String who, TestRedis redis, @Nullable Runnable console) {
        Properties before = info(redis);
        long start = System.nanoTime();
        List<Long> answerNanos = new ArrayList<>();
        while (System.nanoTime() - start < TimeUnit.SECONDS.toNanos(SECONDS)) {
            long asked = System.nanoTime();
            if (console != null) {
                console.run();
            }
            answerNanos.add(System.nanoTime() - asked);
            LockSupport.parkNanos(CONSOLE_POLL_NANOS);
        }
        Properties after = info(redis);
        double seconds = (System.nanoTime() - start) / 1e9;
        ToDoubleFunction<String> perSecond =
                field -> (Double.parseDouble(after.getProperty(field)) - Double.parseDouble(before.getProperty(field)))
                        / seconds;
        long bytes = redis.keys("*:{nodes}:*").stream()
                .mapToLong(redis.commands()::memoryUsage)
                .sum();
        Collections.sort(answerNanos);
        System.out.printf(
                Locale.ROOT,
                "| %s | %.0f | %.0f KB/s | %.1f%% | %.0f KB | %s |%n",
                who,
                perSecond.applyAsDouble("total_commands_processed"),
                (perSecond.applyAsDouble("total_net_input_bytes") + perSecond.applyAsDouble("total_net_output_bytes"))
                        / 1024,
                100 * (perSecond.applyAsDouble("used_cpu_sys") + perSecond.applyAsDouble("used_cpu_user")),
                bytes / 1024.0,
                console == null ? "" : answerNanos.get(answerNanos.size() / 2) / 1_000_000 + " ms");
    }

    private static Properties info(TestRedis redis) {
        return Converters.toProperties(redis.commands().info());
    }
}
