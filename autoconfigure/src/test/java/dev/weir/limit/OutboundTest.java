package dev.weir.limit;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.web.client.HttpClientErrorException;

/** An outbound limit is never exceeded: not in any window, and not by all nodes together in an outage. */
@Tag("redis")
class OutboundTest {

    private final MovingClock clock = new MovingClock();
    private final Relay relay = Relay.to(TestRedis.single());
    private final List<App> nodes = new ArrayList<>();
    private final App.Builder builder = App.on(relay)
            .bean("weirClock", Clock.class, clock)
            .properties("weir.limits.vendor.outbound=true", "weir.limits.vendor.rate=30/1h");

    @AfterEach
    void stop() {
        nodes.forEach(App::close);
        relay.close();
    }

    private RateLimiter start(String... properties) {
        App node = builder.properties(properties).start();
        nodes.add(node);
        return node.get(RateLimiters.class).get("vendor");
    }

    private static int calls(RateLimiter vendor, int attempts) {
        return (int) Stream.generate(() -> vendor.tryAcquire(null))
                .limit(attempts)
                .filter(Decision::allowed)
                .count();
    }

    /** The vendor counts on arrival, and the first calls take longest to arrive. */
    @ParameterizedTest
    @CsvSource({"10/s, 10, PT1S, 1", "1000/day, 1000, P1D, 100", "50000/1m, 50000, PT1M, 5000"})
    void aVendorThatCountsStrictlyNeverSeesTooManyInAPeriod(String rate, long count, Duration period, long cost) {
        RateLimiter vendor = start("weir.limits.vendor.rate=" + rate);
        clock.advance(period.multipliedBy(9).dividedBy(10));
        List<Instant> arrivals = new ArrayList<>();

        int steps = 0;
        for (; arrivals.size() < 40; steps++) {
            while (arrivals.size() < 40 && vendor.tryAcquire(null, cost).allowed()) {
                arrivals.add(clock.instant().plusMillis(arrivals.size() < 10 ? 150 : 5));
            }
            clock.advance(period.dividedBy(20));
        }

        assertThat(arrivals)
                .allSatisfy(from -> assertThat(cost
                                * arrivals.stream()
                                        .filter(time -> !time.isBefore(from) && time.isBefore(from.plus(period)))
                                        .count())
                        .isLessThanOrEqualTo(count));
        assertThat(steps).as("the headroom is a fifth of the period at most").isLessThanOrEqualTo(3 * 24 + 1);
    }

    @Test
    void callsThatWaitAllRunAndNoSoonerThanTheRateAllows() {
        try (App node = App.on(TestRedis.cluster())
                .properties("weir.limits.vendor.outbound=true", "weir.limits.vendor.rate=4/100ms")
                .start()) {
            RateLimiter vendor = node.get(RateLimiters.class).get("vendor");
            long start = System.nanoTime();

            Stream.generate(() -> vendor.acquireAsync(null, 1, Duration.ofMinutes(1)))
                    .limit(20)
                    .toList()
                    .forEach(CompletableFuture::join);

            assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Duration.ofMillis(4 * 120));
        }
    }

    /** Each call leaves as soon as it may. The first takes 150 ms to arrive, and the others 5 ms. */
    @ParameterizedTest
    @ValueSource(strings = {"algorithm=leaky-bucket", "capacity=1"})
    void evenlySpacedCallsHaveHeadroomToo(String spacing) {
        RateLimiter vendor = start("weir.limits.vendor.rate=10/s", "weir.limits.vendor." + spacing);
        List<Instant> arrivals = new ArrayList<>();

        for (int i = 0; i < 11; i++) {
            arrivals.add(clock.instant().plusMillis(i == 0 ? 150 : 5));
            clock.advance(vendor.acquire(null, 1, Duration.ofSeconds(5)).resetAfter());
        }

        assertThat(Duration.between(arrivals.get(0), arrivals.get(10))).isEqualTo(Duration.ofMillis(1055));
    }

    static class Client {

        @RateLimited(name = "vendor", key = "#apiKey")
        void call(String apiKey) {
            HttpHeaders headers = new HttpHeaders();
            headers.set("Retry-After", "3");
            throw HttpClientErrorException.create(HttpStatus.TOO_MANY_REQUESTS, "", headers, new byte[0], null);
        }
    }

    @Test
    void aVendorsPauseBlocksOnlyItsKeyOnAClusterToo() {
        try (App node = App.on(TestRedis.cluster())
                .with(Client.class)
                .properties("weir.limits.vendor.outbound=true", "weir.limits.vendor.rate=30/1h")
                .bean("weirClock", Clock.class, clock)
                .start()) {
            assertThatThrownBy(() -> node.get(Client.class).call("a")).isInstanceOf(HttpClientErrorException.class);

            assertThatThrownBy(() -> node.get(Client.class).call("a")).hasMessageContaining("Retry after 3000 ms");
            assertThatThrownBy(() -> node.get(Client.class).call("b")).isInstanceOf(HttpClientErrorException.class);
        }
    }

    @Test
    void inAnOutageAVendorsPauseHoldsOnTheNodeThatHeardIt() {
        try (App node = builder.with(Client.class).start()) {
            relay.cut();

            assertThatThrownBy(() -> node.get(Client.class).call("a")).isInstanceOf(HttpClientErrorException.class);
            assertThatThrownBy(() -> node.get(Client.class).call("a")).hasMessageContaining("Retry after 3000 ms");
        }
    }

    @Test
    void anAlgorithmOfItsOwnCountsAsItSays() {
        RateLimiter vendor = start("weir.limits.vendor.algorithm=token-bucket");
        calls(vendor, 30);

        clock.advance(Duration.ofMinutes(30));

        assertThat(calls(vendor, 30)).isEqualTo(15);
    }

    @Test
    void inAnOutageEachNodeTakesItsShareAndRedisIsChargedAfterwards() {
        List<RateLimiter> three = List.of(start(), start(), start());
        relay.cut();

        assertThat(three).map(vendor -> calls(vendor, 29)).containsExactly(10, 10, 10);
        clock.advance(Duration.ofMinutes(59));
        assertThat(three).map(vendor -> calls(vendor, 29)).containsOnly(0);

        relay.restore();
        until(() -> three.stream()
                .map(vendor -> vendor.peek(null))
                .allMatch(now -> !now.degraded() && now.remaining() == 0));
    }

    @Test
    void aNodeThatHasMadeNoCallSharesOnlyWhatIsLeft() {
        List<RateLimiter> two = List.of(start(), start());
        calls(two.get(0), 20);
        long scripts = TestRedis.single().scriptCalls();
        until(() -> TestRedis.single().scriptCalls() > scripts + 4);
        relay.cut();

        assertThat(two).map(vendor -> calls(vendor, 29)).containsExactly(5, 5);
    }

    @Test
    void aBucketOfOneIsSharedByTakingLonger() {
        String[] paced = {"weir.limits.vendor.rate=1/s", "weir.limits.vendor.capacity=1"};
        List<RateLimiter> two = List.of(start(paced), start(paced));
        relay.cut();

        int allowed = 0;
        for (int turn = 0; turn < 20; turn++) {
            allowed += calls(two.get(0), 2) + calls(two.get(1), 2);
            clock.advance(Duration.ofMillis(1200)); // A second and its headroom.
        }

        assertThat(allowed).isEqualTo(20);
    }

    @Test
    void aNodeThatHasNeverReachedRedisHasNoShare() {
        relay.cut();
        RateLimiter vendor = start();

        assertThatThrownBy(() -> vendor.acquire(null, 1, Duration.ZERO))
                .isInstanceOf(RateLimiterUnavailableException.class);
    }
}
