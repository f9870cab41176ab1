package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What misses and invalidations ask of Redis, counted in commands. */
@Tag("redis")
class RedisWorkTest {

    static class Rows {
        @Cached(name = "rows", key = "#id", ttl = "1h")
        public String find(int id, String row) {
            return row;
        }

        @Invalidates("rows")
        public CompletableFuture<Integer> update(int id) {
            return CompletableFuture.completedFuture(id);
        }
    }

    private final TestRedis redis = TestRedis.start();
    private final Relay relay = Relay.to(redis);
    private final App.Builder nodes = App.on(relay).quiet().with(Rows.class).properties("weir.caches.rows.jitter=0");

    @AfterEach
    void stop() {
        relay.close();
        redis.close();
    }

    private long calls(String command) {
        Matcher count = Pattern.compile("cmdstat_" + command + ":calls=(\\d+)")
                .matcher(redis.commands().info("commandstats"));
        return count.find() ? Long.parseLong(count.group(1)) : 0;
    }

    @Test
    void aMissIsTwoGetsAndTwoSetsAndALoneHitNeedsNoScript() {
        try (App app = nodes.properties("weir.caches.rows.local-size=0").start()) {
            Rows rows = app.get(Rows.class);
            rows.find(0, "the first makes the version");
            redis.commands().configResetstat();

            assertThat(rows.find(0, "loaded")).startsWith("the first");
            assertThat(List.of(redis.scriptCalls(), calls("get"))).containsExactly(0L, 1L);
        }
        try (App app = nodes.start()) {
            app.get(Rows.class).find(1, "the first checks the server");
            redis.commands().configResetstat();

            app.get(Rows.class).find(2, "row");

            assertThat(List.of(redis.scriptCalls(), calls("get"), calls("set"))).containsOnly(2L);
        }
    }

    @Test
    void aBusyNodeReadsWhatItHasJustLoadedThoughItDoesNotWaitForItsFills() {
        try (App app = nodes.start()) {
            Cache<String> rows = app.get(Caches.class).get("rows", String.class);
            for (int id = 0; id < 3_000; id++) {
                app.get(Rows.class).find(id, "row");
                assertThat(rows.getIfPresent(id)).contains("row");
            }
        }
    }

    @Test
    void theInvalidationsOfARoundTripShareAMessageThatReachesOtherNodesWhole() {
        try (App writer = nodes.start();
                App reader = nodes.start()) {
            List<Integer> ids = IntStream.range(0, 100).boxed().toList();
            Rows rows = reader.get(Rows.class);
            ids.forEach(id -> rows.find(id, "old"));
            rows.find(-1, "untouched");
            redis.commands().del(reader.prefix() + ":c:rows:-1");
            writer.get(Rows.class).update(-2).join();
            redis.commands().configResetstat();

            relay.freeze();
            List<CompletableFuture<Integer>> updates =
                    ids.stream().map(writer.get(Rows.class)::update).toList();
            relay.restore();
            updates.forEach(CompletableFuture::join);

            assertThat(calls("publish")).as("with the nodes' probes").isLessThan(50);
            TestRedis.until(
                    () -> ids.stream().allMatch(id -> rows.find(id, "new").equals("new")));
            assertThat(rows.find(-1, "loaded"))
                    .as("the local copies were not just dropped")
                    .isEqualTo("untouched");
        }
    }
}
