package dev.weir.internal.redis;

import static dev.weir.internal.redis.Scripts.failureOf;
import static dev.weir.internal.redis.Scripts.first;
import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.internal.redis.dispatch.SendQueue;
import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A frozen relay holds the first round trips, so that the calls behind them must share the next. */
@Tag("redis")
class SharedScriptTest {

    private static final TestRedis REDIS = TestRedis.start();

    private final Relay relay = Relay.to(REDIS);
    private final App app = App.on(relay).start();
    private final SharedScript shared = app.gateway().share(Scripts.SHARED_INCREMENT, Traffic.LIMITS);

    @AfterEach
    void stop() {
        app.close();
        relay.close();
        REDIS.commands().flushall();
    }

    @AfterAll
    static void stopRedis() {
        REDIS.close();
    }

    private CompletableFuture<List<Object>> call(String key, String... args) {
        return shared.run(List.of(key), List.of(args).stream().map(Args::of).toList());
    }

    private void fillTheLane() {
        relay.delay(Duration.ofMillis(1)); // A near server would get one round trip at a time.
        first(call("warm"));
        relay.freeze();
        for (int i = 0; i < SendQueue.MOST_IN_FLIGHT; i++) {
            assertThat(call("ahead")).isNotDone();
        }
    }

    private static long placeInBatch(CompletableFuture<List<Object>> call) {
        return (Long) call.join().get(1);
    }

    @Test
    void aLoneCallTravelsAlone() {
        assertThat(placeInBatch(call("k"))).isEqualTo(1);
        assertThat(placeInBatch(call("k"))).isEqualTo(1);
    }

    @Test
    void waitingCallsShareBoundedBatchesAcrossKeys() {
        fillTheLane();
        List<CompletableFuture<List<Object>>> calls =
                IntStream.range(0, 1000).mapToObj(i -> call("k" + i)).toList();
        relay.restore();

        assertThat(calls).allMatch(call -> first(call) == 1);
        assertThat(calls.stream().mapToLong(SharedScriptTest::placeInBatch).max())
                .hasValue(SendQueue.MOST_CALLS_IN_BATCH);
        assertThat(calls.stream().filter(call -> placeInBatch(call) == 1)).hasSize(8);
    }

    @Test
    void largeCallsMakeSmallBatchesOrTravelAlone() {
        fillTheLane();
        List<CompletableFuture<List<Object>>> heavy = IntStream.range(0, 10)
                .mapToObj(i -> call("k", "x".repeat(100_000)))
                .toList();
        CompletableFuture<List<Object>> widest = shared.run(Collections.nCopies(255, "w"), List.of());
        CompletableFuture<List<Object>> tooWide = shared.run(Collections.nCopies(256, "w"), List.of());
        relay.restore();

        assertThat(heavy).allMatch(call -> placeInBatch(call) <= 3);
        assertThat(widest.join().subList(1, 3)).containsExactly(2L, 255L);
        assertThat(tooWide.join().subList(1, 3)).containsExactly(1L, 256L);
    }

    @Test
    void aBatchStopsOnceItHasReadAMegabyteAndTheRestFollow() {
        fillTheLane();
        List<CompletableFuture<List<Object>>> calls =
                IntStream.range(0, 100).mapToObj(i -> call("k" + i / 5, "read")).toList();

        relay.restore();

        assertThat(calls.stream().mapToLong(SharedScriptTest::placeInBatch).max())
                .hasValue(3);
        assertThat(IntStream.range(0, 20).mapToObj(i -> REDIS.commands().get("k" + i)))
                .containsOnly("5");
    }

    @Test
    void aBadCallFailsAlone() {
        REDIS.commands().lpush("list", "x");
        fillTheLane();
        CompletableFuture<List<Object>> before = call("k");
        CompletableFuture<List<Object>> wrongType = call("list");
        CompletableFuture<List<Object>> raising = call("k", "fail");
        CompletableFuture<List<Object>> after = call("k");
        relay.restore();

        assertThat(first(before)).isEqualTo(1);
        assertThat(failureOf(wrongType))
                .isInstanceOf(RedisRejectedException.class)
                .hasMessageContaining("WRONGTYPE");
        assertThat(failureOf(raising))
                .isInstanceOf(RedisRejectedException.class)
                .hasMessageContaining("asked to fail");
        assertThat(after.join().subList(0, 2)).containsExactly(2L, 4L);
    }

    @Test
    void aForbiddenKeyFailsAlone() {
        fillTheLane();
        CompletableFuture<List<Object>> allowed = call("k");
        CompletableFuture<List<Object>> forbidden = call("secret");
        REDIS.server().call("ACL SETUSER default resetkeys ~k ~ahead");
        try {
            relay.restore();

            assertThat(first(allowed)).isEqualTo(1);
            assertThat(failureOf(forbidden))
                    .isInstanceOf(RedisRejectedException.class)
                    .hasMessageContaining("NOPERM");
        } finally {
            REDIS.server().call("ACL SETUSER default allkeys");
        }
    }

    @Test
    void aFullRedisIsAnOutageInABatchToo() {
        fillTheLane();
        List<CompletableFuture<List<Object>>> calls = List.of(call("a"), call("b"));
        REDIS.commands().configSet("maxmemory", "1");
        try {
            relay.restore();

            assertThat(calls).allMatch(call -> failureOf(call) instanceof RedisUnavailableException);
        } finally {
            REDIS.commands().configSet("maxmemory", "0");
        }
    }

    @Test
    void theQueueIsBoundedAndEmptiesWhenTheConnectionBreaks() {
        fillTheLane();
        List<CompletableFuture<List<Object>>> waiting = IntStream.range(0, SendQueue.MOST_WAITING)
                .mapToObj(i -> call("k"))
                .toList();

        assertThat(waiting).noneMatch(CompletableFuture::isDone);
        assertThat(call("k")).isCompletedExceptionally();

        relay.cut();
        relay.restore();
        until(() -> waiting.stream().allMatch(CompletableFuture::isDone));
        until(() -> failureOf(call("next")) == null);
    }
}
