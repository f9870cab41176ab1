package dev.weir.limit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

@Tag("redis")
class ManyNodesTest {

    private static final int THREADS = 128;

    static class Service {
        @RateLimited(rate = "1000/365d", algorithm = Algorithm.TOKEN_BUCKET)
        void tokenBucket() {}

        @RateLimited(rate = "1000/365d", algorithm = Algorithm.LEAKY_BUCKET)
        void leakyBucket() {}

        @RateLimited(rate = "1000/365d", algorithm = Algorithm.SLIDING_LOG)
        void slidingLog() {}

        @RateLimited(rate = "1000/365d", algorithm = Algorithm.SLIDING_WINDOW)
        void slidingWindow() {}

        @RateLimited(rate = "1000/365d", algorithm = Algorithm.FIXED_WINDOW)
        void fixedWindow() {}

        @RateLimited(name = "user", rate = "12/h", key = "#user")
        @RateLimited(name = "everyone", rate = "1000/h")
        void both(int user) {}

        @RateLimited(rate = "1/h", cost = "3", tier = "T(dev.weir.limit.Limit).of('601/h').withAlgorithm(#algorithm)")
        CompletableFuture<String> async(Algorithm algorithm) {
            return CompletableFuture.completedFuture("ran");
        }
    }

    @ParameterizedTest
    @MethodSource("dev.weir.testing.TestRedis#both")
    void exactlyTheLimitPassesOnFourNodes(TestRedis redis) throws Exception {
        App.Builder service = App.on(redis).with(Service.class);
        List<App> nodes = Stream.generate(service::start).limit(4).toList();
        try {
            assertThat(passed(nodes, (s, user) -> s.tokenBucket())).isEqualTo(1000);
            assertThat(passed(nodes, (s, user) -> s.leakyBucket())).isEqualTo(1000);
            assertThat(passed(nodes, (s, user) -> s.slidingLog())).isEqualTo(1000);
            assertThat(passed(nodes, (s, user) -> s.slidingWindow())).isEqualTo(1000);
            assertThat(passed(nodes, (s, user) -> s.fixedWindow())).isEqualTo(1000);
        } finally {
            nodes.forEach(App::close);
        }
    }

    @ParameterizedTest
    @MethodSource("dev.weir.testing.TestRedis#both")
    void racingCallsAreChargedToBothLimitsOrToNeither(TestRedis redis) throws Exception {
        App.Builder service = App.on(redis).with(Service.class).bean("weirClock", Clock.class, new MovingClock());
        List<App> nodes = Stream.generate(service::start).limit(2).toList();
        try {
            assertThat(passed(nodes, Service::both)).isEqualTo(1000);

            long chargedToUsers = 0;
            for (int user = 0; user < THREADS; user++) {
                chargedToUsers += 12
                        - nodes.get(0)
                                .get(RateLimiters.class)
                                .get("user")
                                .peek(user)
                                .remaining();
            }
            assertThat(chargedToUsers).isEqualTo(1000);
        } finally {
            nodes.forEach(App::close);
        }
    }

    @ParameterizedTest
    @EnumSource
    void likeCallsThatShareARoundTripPassExactlyAsFarAsTheyFit(Algorithm algorithm) {
        try (Relay relay = Relay.to(TestRedis.single());
                App app = App.on(relay)
                        .bean("weirClock", Clock.class, new MovingClock())
                        .with(Service.class)
                        .start()) {
            relay.freeze();
            List<CompletableFuture<?>> calls = Stream.<CompletableFuture<?>>generate(
                            () -> app.get(Service.class).async(algorithm))
                    .limit(300)
                    .toList();

            relay.restore();

            TestRedis.until(() -> calls.stream().allMatch(CompletableFuture::isDone));
            assertThat(calls)
                    .filteredOn(call -> !call.isCompletedExceptionally())
                    .hasSize(200);
        }
    }

    private static int passed(List<App> nodes, BiConsumer<Service, Integer> call) throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(THREADS);
        try {
            CyclicBarrier start = new CyclicBarrier(THREADS);
            List<Future<Integer>> counts = new ArrayList<>();
            for (int i = 0; i < THREADS; i++) {
                int user = i;
                Service service = nodes.get(i % nodes.size()).get(Service.class);
                counts.add(threads.submit(() -> {
                    start.await();
                    return Calls.passed(16, () -> call.accept(service, user));
                }));
            }
            int total = 0;
            for (Future<Integer> count : counts) {
                total += count.get();
            }
            return total;
        } finally {
            threads.shutdownNow();
        }
    }
}
