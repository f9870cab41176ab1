package dev.weir.internal.redis;

import static dev.weir.internal.redis.Scripts.failureOf;
import static dev.weir.internal.redis.Scripts.failureOfIncrement;
import static dev.weir.internal.redis.Scripts.increment;
import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.internal.redis.connection.Request;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@Tag("redis")
@ParameterizedClass
@MethodSource("dev.weir.testing.TestRedis#both")
class GatewayTest {

    private static App app;
    private static RedisGateway gateway;
    private final TestRedis redis;

    GatewayTest(TestRedis redis) {
        this.redis = redis;
    }

    @BeforeParameterizedClassInvocation
    static void start(TestRedis redis) {
        app = App.on(redis).start();
        gateway = app.gateway();
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        app.close();
    }

    private static String key(Object name) {
        return app.prefix() + ":" + name;
    }

    private static List<Object> eval(String lua) {
        return Scripts.run(gateway, new Script("test", lua), List.of(key("any")), List.of())
                .join();
    }

    @Test
    void everyKeyReachesItsOwner() {
        for (int i = 0; i < 30; i++) {
            assertThat(increment(gateway, key("größe" + i))).isEqualTo(1);
            assertThat(redis.commands().get(key("größe" + i))).isEqualTo("1");
        }
        assertThat(gateway.isSharded()).isEqualTo(redis.isCluster());
        assertThat(gateway.primaries()).hasSameSizeAs(redis.servers()).allMatch(PrimaryStatus::available);
    }

    @Test
    void repliesKeepTheirShape() {
        assertThat(eval("return {1, {}, {{2, false}, {}}, 'x', {{{3}}}, -9007199254740991}"))
                .containsExactly(
                        1L,
                        List.of(),
                        List.of(Arrays.asList(2L, null), List.of()),
                        Args.of("x"),
                        List.of(List.of(List.of(3L))),
                        -9007199254740991L);
        assertThat(eval("return {}")).isEmpty();
        assertThat(eval("return {{7}}")).containsExactly(List.of(7L));
        assertThat(eval("return 7")).containsExactly(7L);
        assertThat(eval("return nil")).containsExactly((Object) null);
        assertThat((byte[]) eval("return {string.rep('x', 3000000), 1}").get(0)).hasSize(3_000_000);
    }

    @Test
    void aScriptErrorIsARefusalAndLeavesTheBreakerClosed() {
        redis.commands().lpush(key("list"), "x");

        assertThat(failureOfIncrement(gateway, key("list")))
                .isInstanceOf(RedisRejectedException.class)
                .hasMessageContainingAll("increment", "WRONGTYPE");
        assertThat(failureOf(Scripts.run(gateway, new Script("broken", "retur"), List.of(), List.of())))
                .isInstanceOf(RedisRejectedException.class);
        assertThat(gateway.isAvailable(key("list"))).isTrue();
    }

    @Test
    void sharedCallsEachRunOnceAndGetTheirOwnReply() {
        SharedScript shared = gateway.share(Scripts.SHARED_INCREMENT, Traffic.LIMITS);

        List<CompletableFuture<List<Object>>> calls = IntStream.range(0, 4000)
                .parallel()
                .mapToObj(i -> shared.run(List.of(key("shared" + i % 4)), List.of(Args.of(i))))
                .toList();

        for (int i = 0; i < calls.size(); i++) {
            assertThat(Request.list(calls.get(i).join().get(3))).containsExactly(Args.of(i));
        }
        assertThat(IntStream.range(0, 1000)
                        .mapToLong(i -> Scripts.first(calls.get(4 * i)))
                        .sorted()
                        .toArray())
                .isEqualTo(LongStream.rangeClosed(1, 1000).toArray());
    }

    @Test
    void aSubscriberIsUpAtOnceAndHearsWhatAnyNodePublishes() {
        Heard heard = new Heard();
        gateway.subscribe(key("channel"), heard);
        assertThat(heard.events).containsExactly("up");

        redis.servers().forEach(server -> server.commands().publish(key("channel"), "hello"));

        until(() -> heard.events.stream().filter("hello"::equals).count()
                == redis.servers().size());
    }

    @Test
    void roundTripsAreTimed() {
        List<Long> nanos = new CopyOnWriteArrayList<>();
        gateway.onRoundTrip(nanos::add);

        increment(gateway, key("timed"));

        until(() -> !nanos.isEmpty());
        assertThat(nanos).allMatch(time -> time > 0);
    }
}
