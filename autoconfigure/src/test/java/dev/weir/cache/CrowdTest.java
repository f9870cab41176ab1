package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.testing.App;
import dev.weir.testing.Load;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Many callers of one key, whose loads are invalidated or fail. */
@Tag("redis")
@ParameterizedClass
@ValueSource(strings = {"local-ttl=10m", "local-ttl=0", "store=local"})
class CrowdTest {
    private static final int CALLERS = 50;

    private final Database database = new Database();
    private final ManualClock clock = new ManualClock();
    private final App.Builder application;

    CrowdTest(String setting) {
        application = App.on(TestRedis.single())
                .bean("weirClock", Clock.class, clock)
                .properties(
                        "weir.caches.rows." + setting,
                        "weir.caches.rows.ttl=10m",
                        "weir.caches.rows.stale-if-error=1h",
                        "weir.caches.rows.load-wait=1m");
    }

    private static Cache<String> rows(App app) {
        return app.get(Caches.class).get("rows", String.class);
    }

    private String read(App app) {
        return rows(app).get(1, () -> database.read(1));
    }

    private void write(App app, String row) {
        database.write(1, row);
        rows(app).invalidate(1);
    }

    /** Returns once the callers wait for a flight: none runs, and Redis has answered whatever they asked. */
    private Callers<String> crowd(App app) {
        Callers<String> crowd = Callers.start(CALLERS, i -> read(app)).blocked();
        rows(app).getIfPresent(2);
        return crowd.blocked();
    }

    @Test
    void afterTwoInvalidationsCallersWaitForOneLoadAndShareItThoughItIsNotStored() {
        try (App app = application.start()) {
            Gate first = database.holdNextLoad();
            Callers<String> leader = Callers.start(() -> read(app));
            first.awaitArrival();
            write(app, "second");
            Gate second = database.holdNextLoad();
            Callers<String> overtaker = Callers.start(() -> read(app));
            second.awaitArrival();
            write(app, "third");

            Callers<String> crowd = crowd(app);
            assertThat(database.loads()).isEqualTo(2);

            Gate third = database.holdNextLoad();
            first.open();
            second.open();
            third.awaitArrival();
            crowd.blocked();
            write(app, "fourth");
            Callers<String> late = Callers.start(() -> read(app)).blocked();
            third.open();

            assertThat(List.of(leader.result(), overtaker.result(), late.result()))
                    .containsExactly("old", "second", "fourth");
            // One that is slow to wake can miss the third load, and then shares the fourth.
            assertThat(crowd.results()).isSubsetOf("third", "fourth").contains("third");
            assertThat(database.loads()).isEqualTo(4);
        }
    }

    @Test
    void aLoadThatOutlastsItsOvertakerStillCountsAsOneOfTheTwo() {
        try (App app = application.start()) {
            Gate slow = database.holdNextLoad();
            Callers<String> leader = Callers.start(() -> read(app));
            slow.awaitArrival();
            write(app, "second");
            assertThat(read(app)).isEqualTo("second");
            write(app, "third");
            Gate third = database.holdNextLoad();
            Callers<String> next = Callers.start(() -> read(app));
            third.awaitArrival();
            write(app, "fourth");

            Callers<String> crowd = crowd(app);

            assertThat(database.loads()).isEqualTo(3);
            third.open();
            assertThat(next.result()).isEqualTo("third");
            assertThat(crowd.results()).containsOnly("fourth");
            assertThat(database.loads()).isEqualTo(4);
            slow.open();
            assertThat(leader.result()).isEqualTo("old");
        }
    }

    @Test
    void underAStreamOfInvalidationsEachNodeRunsTwoLoadsAtMost() {
        AtomicLong row = new AtomicLong();
        AtomicInteger most = new AtomicInteger();
        AtomicIntegerArray running = new AtomicIntegerArray(3);
        AtomicLongArray invalidatedHere = new AtomicLongArray(3);
        try (Nodes nodes = new Nodes(application, 3);
                Load callers = new Load(60, step -> {
                    int node = (int) (step % 3);
                    long least = invalidatedHere.get(node);
                    String read = rows(nodes.node(node)).get(1, () -> {
                        most.accumulateAndGet(running.incrementAndGet(node), Math::max);
                        long value = row.get();
                        // No load outlasts the writes, so none is stored.
                        for (int write = 0; write < 2; write++) {
                            long written = row.incrementAndGet();
                            rows(nodes.node(node)).invalidate(1);
                            invalidatedHere.accumulateAndGet(node, written, Math::max);
                        }
                        running.decrementAndGet(node);
                        return Long.toString(value);
                    });
                    assertThat(Long.parseLong(read)).isGreaterThanOrEqualTo(least);
                })) {
            callers.awaitSteps(3000);
        }
        assertThat(most.get()).isBetween(1, 2);
    }

    @Test
    void thoseWhoWaitForAFailingLoadGetTheStaleValueToo() {
        try (App app = application.start()) {
            read(app);
            clock.advance(Duration.ofMinutes(11));
            database.failWith(new IllegalStateException("the database is down"));
            Gate load = database.holdNextLoad();
            Callers<String> leader = Callers.start(() -> read(app));
            load.awaitArrival();
            Callers<String> crowd = crowd(app);

            load.open();

            assertThat(leader.result()).isEqualTo("old");
            assertThat(crowd.results()).containsOnly("old");
            assertThat(database.loads()).isEqualTo(2);
            assertThat(app.get(CacheRegistry.class)
                            .find("rows")
                            .stats()
                            .staleServes
                            .sum())
                    .isEqualTo(CALLERS + 1);
        }
    }
}
