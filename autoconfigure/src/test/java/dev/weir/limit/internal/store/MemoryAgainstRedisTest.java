package dev.weir.limit.internal.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.limit.Algorithm;
import dev.weir.limit.Limit;
import dev.weir.limit.MovingClock;
import dev.weir.limit.internal.decision.KeyedLimit;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.LimitClock;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.rate.Headroom;
import dev.weir.limit.internal.rate.LimitSpec;
import dev.weir.limit.internal.rate.LimitTerms;
import dev.weir.limit.internal.registry.LimitRegistry;
import dev.weir.limit.internal.store.memory.MemoryBudgets;
import dev.weir.limit.internal.store.redis.RedisBudgets;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.NullSource;

/** Runs seeded random calls, waits, refunds, changes of rate and steps of the clock through Redis and through memory. */
@Tag("redis")
class MemoryAgainstRedisTest {

    private static final MovingClock CLOCK = new MovingClock();
    private static final List<Duration> PERIODS =
            List.of(Duration.ofMillis(700), Duration.ofSeconds(3), Duration.ofHours(1), Duration.ofDays(1));
    private static App app;

    private record Charge(LimitResult inRedis, LimitResult inMemory) {}

    @BeforeAll
    static void start() {
        app = App.on(TestRedis.single())
                .bean("weirClock", Clock.class, CLOCK)
                .properties("weir.limits.banning.ban.after=4/10s", "weir.limits.banning.ban.duration=2s")
                .start();
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    /** Null stands for the log of an outbound limit. */
    @ParameterizedTest
    @NullSource
    @EnumSource
    void eachAnswerIsTheSame(Algorithm algorithm) {
        LimitClock clock = app.get(LimitClock.class);
        BudgetStore redis = new RedisBudgets(app.gateway(), clock, new MemoryBudgets(clock));
        for (int seed = 0; seed < 40; seed++) {
            CLOCK.set(MovingClock.START);
            compare(algorithm, seed, redis, new MemoryBudgets(clock));
        }
    }

    private static void compare(Algorithm algorithm, int seed, BudgetStore redis, BudgetStore memory) {
        Random random = new Random(seed);
        NamedLimit limit = app.get(LimitRegistry.class).forCode(seed % 3 == 0 ? "banning" : "plain");
        String key = "k" + UUID.randomUUID();
        Duration period = PERIODS.get(seed % PERIODS.size());
        long micros = period.toNanos() / 1000;
        int count = 7;
        List<Charge> charges = new ArrayList<>();
        for (int step = 0; step < 60; step++) {
            int roll = random.nextInt(100);
            long pause = roll < 3
                    ? -random.nextLong(3 * micros)
                    : roll < 50 ? 0 : random.nextLong(micros / (roll < 90 ? 5 : 1));
            CLOCK.advance(Duration.ofNanos(pause * 1000));
            count = random.nextInt(12) == 0 ? 1 + random.nextInt(12) : count;
            List<PermitRequest> call = new ArrayList<>();
            PermitRequest.addAll(
                    call,
                    KeyedLimit.of(limit, null, key, null, List.of(spec(algorithm, count, period))),
                    random.nextInt(5),
                    random.nextInt(3) == 0 ? random.nextLong(2 * micros) : 0,
                    random.nextBoolean());
            Charge answers;
            if (random.nextInt(4) == 0 && !charges.isEmpty()) {
                Charge charge = charges.remove(random.nextInt(charges.size()));
                PermitRequest request = charge.inRedis.request();
                long change = random.nextInt(6) - request.cost();
                change = change == 0 ? 1 : change;
                answers = new Charge(
                        redis.settle(request, change, charge.inRedis.receipt()).join(),
                        memory.settle(request, change, charge.inMemory.receipt())
                                .join());
            } else {
                boolean take = random.nextInt(8) > 0;
                answers = new Charge(
                        redis.decide(call, take).join().get(0),
                        memory.decide(call, take).join().get(0));
                if (answers.inRedis.receipt() != null) {
                    charges.add(answers);
                }
            }
            assertThat(figures(answers.inMemory))
                    .as("seed %d, step %d", seed, step)
                    .isEqualTo(figures(answers.inRedis));
        }
    }

    private static LimitSpec spec(Algorithm algorithm, int count, Duration period) {
        Limit limit = Limit.of(count, period).withZone(ZoneId.of("Asia/Kolkata"));
        return algorithm == null
                ? Headroom.addTo(LimitTerms.from(limit).specs()).get(1)
                : LimitTerms.from(limit.withAlgorithm(algorithm)).rate();
    }

    private static List<Object> figures(LimitResult result) {
        return List.of(
                result.retry(),
                result.delay(),
                result.remaining(),
                result.untilFull(),
                result.untilMore(),
                result.blockedFor(),
                result.receipt() != null);
    }
}
