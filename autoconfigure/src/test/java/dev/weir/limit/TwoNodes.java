package dev.weir.limit;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Tests on two nodes with one clock, on a single server and on a Cluster. Each test starts from unused limits. */
@Tag("redis")
@ParameterizedClass
@MethodSource("dev.weir.testing.TestRedis#both")
abstract class TwoNodes {

    static final MovingClock CLOCK = new MovingClock();
    static App.Builder nodes;
    static App a;
    static App b;

    @Parameter
    TestRedis redis;

    static void startNodes(App.Builder application) {
        nodes = application.bean("weirClock", Clock.class, CLOCK);
        a = nodes.start();
        b = nodes.start();
    }

    @AfterParameterizedClassInvocation
    static void stopNodes() {
        a.close();
        b.close();
    }

    @BeforeEach
    void reset() {
        Stream.of(a, b).forEach(node -> node.get(RateLimiters.class).resetAll());
    }

    static RateLimiter limiter(App node, String name) {
        return node.get(RateLimiters.class).get(name);
    }
}
