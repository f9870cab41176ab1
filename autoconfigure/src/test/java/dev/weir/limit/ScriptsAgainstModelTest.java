package dev.weir.limit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.UUID;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tag;
import net.jqwik.api.Tuple;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;

/** Runs random sequences of time, cost and rate through each script and through {@link ReferenceModel}. */
@Tag("redis")
class ScriptsAgainstModelTest {

    private static final MovingClock CLOCK = new MovingClock();
    private static App app;

    /**
     * One call.
     *
     * @param pause before it, in thousandths of the period
     * @param cost in thousandths of the limit
     * @param newCount a change of rate, or 0
     */
    record Step(int pause, int extraMicros, int cost, long newCount) {}

    @BeforeContainer
    static void start() {
        app = App.on(TestRedis.single()).bean("weirClock", Clock.class, CLOCK).start();
    }

    @AfterContainer
    static void stop() {
        app.close();
    }

    @Provide
    Arbitrary<Long> counts() {
        return Arbitraries.oneOf(
                Arbitraries.longs().between(1, 20),
                Arbitraries.longs().between(1, 1_000_000_000),
                Arbitraries.of(3L, 7L, 999_999_937L, 1_000_000_000L));
    }

    @Provide
    Arbitrary<Long> periodsMillis() {
        return Arbitraries.oneOf(
                Arbitraries.of(1L, 1000L, 60_000L, 3_600_000L, 86_400_000L, 365 * 86_400_000L - 1),
                Arbitraries.longs().between(1, 86_400_000));
    }

    @Provide
    Arbitrary<List<Step>> steps() {
        return Combinators.combine(
                        Arbitraries.oneOf(
                                Arbitraries.just(0),
                                Arbitraries.integers().between(0, 200),
                                Arbitraries.integers().between(0, 2100)),
                        Arbitraries.of(0, 0, 1, 333, 999),
                        Arbitraries.integers().between(0, 1100),
                        Arbitraries.frequencyOf(Tuple.of(9, Arbitraries.just(0L)), Tuple.of(1, counts())))
                .as(Step::new)
                .list()
                .ofMinSize(10)
                .ofMaxSize(25);
    }

    @Property(tries = 400, seed = "20301")
    void eachScriptDecidesAsItsModelDoes(
            @ForAll Algorithm algorithm,
            @ForAll("counts") long firstCount,
            @ForAll("periodsMillis") long periodMillis,
            @ForAll("steps") List<Step> steps) {
        String key = "k" + UUID.randomUUID();
        ReferenceModel model = ReferenceModel.of(algorithm, periodMillis * 1000);
        long time = ChronoUnit.MICROS.between(Instant.EPOCH, MovingClock.START);
        long count = firstCount;
        for (Step step : steps) {
            time += step.pause() * periodMillis + step.extraMicros();
            count = step.newCount() != 0 ? step.newCount() : count;
            model.rate(time, algorithm == Algorithm.SLIDING_LOG ? count % 60 + 1 : count);
            long cost = Math.max(model.size * step.cost() / 1000, 1);
            CLOCK.set(Instant.EPOCH.plus(time, ChronoUnit.MICROS));

            Decision decision = app.get(RateLimiters.class)
                    .of(
                            "model",
                            Limit.of(model.count, Duration.ofMillis(periodMillis))
                                    .withAlgorithm(algorithm))
                    .tryAcquire(key, cost);

            assertThat(decision.allowed()).isEqualTo(model.fits(time, cost));
            if (decision.allowed()) {
                model.charge(time, cost);
                assertExpiresOnceItIsFull(key, decision);
            }
            assertThat(decision.remaining()).isEqualTo(Math.max(model.size - model.used(time), 0));
            assertThat(decision.retryAfter().isPresent()).isEqualTo(!decision.allowed() && cost <= model.size);
            long now = time;
            decision.retryAfter().ifPresent(wait -> assertFirstFitsAfter(wait, model, now, cost));
            assertFirstFitsAfter(decision.resetAfter(), model, time, model.size);
        }
    }

    /** Past four billion, a bucket refills in whole thousands. */
    @Provide
    Arbitrary<Long> largeCounts() {
        return Arbitraries.oneOf(
                Arbitraries.longs().between(4_000_001, 1_000_000_000).map(thousands -> thousands * 1000),
                Arbitraries.just(1_000_000_000_000L));
    }

    @Property(tries = 100, seed = "20302")
    void soItDoesUpToATrillion(
            @ForAll Algorithm algorithm,
            @ForAll("largeCounts") long count,
            @ForAll("periodsMillis") long periodMillis,
            @ForAll("steps") List<Step> steps) {
        eachScriptDecidesAsItsModelDoes(
                algorithm,
                count,
                periodMillis,
                steps.stream()
                        .map(step -> new Step(step.pause(), step.extraMicros(), step.cost(), 0))
                        .toList());
    }

    /** Waits are reported up to ten years, which a sharp cut in the rate can exceed. */
    private static void assertFirstFitsAfter(Duration wait, ReferenceModel model, long now, long cost) {
        long micros = wait.toMillis() * 1000;
        if (wait.toDays() < 3650) {
            assertThat(model.fits(now + micros, cost)).as("never early").isTrue();
        }
        if (micros > 0) {
            assertThat(model.fits(now + micros - 1000, cost))
                    .as("rounded up by less than a millisecond")
                    .isFalse();
        }
    }

    private static void assertExpiresOnceItIsFull(String key, Decision decision) {
        List<String> stored = TestRedis.single().commands().keys(app.prefix() + ":l:model:*{" + key + "}");
        assertThat(stored).hasSize(1);
        long millisToLive = TestRedis.single().commands().pttl(stored.get(0));
        assertThat(millisToLive).isGreaterThan(decision.resetAfter().toMillis());
    }
}
