package dev.weir.cache;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.annotation.Cacheable;
import reactor.core.publisher.Mono;

/** {@code verify}, which reruns the method behind a hit. */
@Tag("redis")
@ExtendWith(OutputCaptureExtension.class)
class VerifyTest {

    static class Rows {
        private final Database database;

        Rows(Database database) {
            this.database = database;
        }

        @Cached("plain")
        public String plain(long id) {
            return database.read(id);
        }

        @Cached(name = "remote", localTtl = "0")
        public Mono<String> remote(long id) {
            return Mono.fromSupplier(() -> database.read(id));
        }

        @Cacheable("springs")
        public String springs(long id) {
            return database.read(id);
        }

        @Cacheable("futures")
        public CompletableFuture<String> futures(long id) {
            return completedFuture(database.read(id));
        }

        @Cached(name = "batch", each = "#ids")
        public Map<Long, String> batch(List<Long> ids) {
            return ids.stream().collect(Collectors.toMap(id -> id, database::read));
        }

        @Cached("busy")
        public String busy(long id) {
            return database.read(id);
        }

        @Invalidates(name = "busy", key = "#id")
        public void write(long id, String row, Runnable afterwards) {
            database.write(id, row);
            afterwards.run();
        }

        @Cached("sets")
        public Set<String> shuffled() {
            List<String> names = new ArrayList<>(List.of("a", "b", "c", "d", "e"));
            Collections.shuffle(names);
            return new LinkedHashSet<>(names);
        }
    }

    private static final Database DATABASE = new Database();
    private static Nodes nodes;

    private final Rows rows = nodes.get(0, Rows.class);

    @BeforeAll
    static void start() {
        nodes = new Nodes(
                App.on(TestRedis.single())
                        .with(Rows.class, Queries.Caching.class)
                        .bean("database", Database.class, DATABASE)
                        .properties(
                                "weir.spring-cache.enabled=true",
                                "weir.defaults.cache.verify=100%",
                                "weir.defaults.cache.ttl=10m"),
                2);
    }

    @AfterAll
    static void stop() {
        nodes.close();
    }

    private static long stale(String cache) {
        return nodes.stats(0, cache).verifiedStale.sum();
    }

    private static long fresh(String cache) {
        return nodes.stats(0, cache).verifiedFresh.sum();
    }

    @Test
    void aWriteFromOutsideIsFoundOnEveryFront(CapturedOutput output) {
        Map<String, Supplier<String>> fronts = Map.of(
                "plain", () -> rows.plain(7),
                "remote", () -> rows.remote(7).block(),
                "springs", () -> rows.springs(7),
                "futures", () -> rows.futures(7).join(),
                "batch", () -> rows.batch(List.of(8L, 7L)).get(7L));
        fronts.forEach((cache, read) -> TestRedis.until(() -> read.get().equals("old") && fresh(cache) > 0));

        DATABASE.write(7, "new");
        TestRedis.until(() ->
                fronts.values().stream().map(Supplier::get).toList().stream().allMatch("new"::equals));

        fronts.keySet().forEach(cache -> {
            TestRedis.until(() -> stale(cache) > 0);
            assertThat(stale(cache)).as(cache).isOne();
            assertThat(output).contains("Cache '" + cache + "' had a stale entry for the key 7:");
        });
    }

    @Test
    void aWriterThatInvalidatesRaisesNoAlarmHoweverBusyOrSlow() {
        Rows writer = nodes.get(1, Rows.class);
        rows.busy(1);
        Gate gate = new Gate();
        Callers<String> slow = Callers.start(() -> {
            writer.write(1, "new", gate::pass);
            return "done";
        });
        gate.awaitArrival();
        AtomicBoolean running = new AtomicBoolean(true);
        Callers<Integer> busy = Callers.start(() -> {
            int count = 0;
            while (running.get()) {
                writer.write(2, "row " + count++, () -> {});
                LockSupport.parkNanos(5_000_000);
            }
            return count;
        });

        // Two verdicts on real faults take longer than a wrong one on either writer would.
        for (long id = 3; id < 5; id++) {
            long forgotten = id;
            rows.busy(forgotten);
            DATABASE.write(forgotten, "new");
            TestRedis.until(() -> List.of(rows.busy(1), rows.busy(2), rows.busy(forgotten))
                    .get(2)
                    .equals("new"));
        }
        running.set(false);
        gate.open();

        assertThat(busy.result()).isPositive();
        assertThat(slow.result()).isEqualTo("done");
        TestRedis.until(() -> stale("busy") >= 2);
        assertThat(stale("busy")).isEqualTo(2);
    }

    @Test
    void theOrderOfASetIsNoDifference() {
        TestRedis.until(() -> rows.shuffled().size() == 5 && fresh("sets") > 10);

        assertThat(stale("sets")).isZero();
    }
}
