package dev.weir.limit;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.KeyedLimit;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.Permit;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.LimitClock;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.rate.LimitTerms;
import dev.weir.limit.internal.registry.LimitRegistry;
import dev.weir.limit.internal.store.BudgetStore;
import dev.weir.limit.internal.store.memory.MemoryBudgets;
import dev.weir.limit.internal.store.redis.RedisBudgets;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.LongPredicate;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;
import org.junit.jupiter.api.Tag;

/** Runs random sequences of calls, ends, renewals, blocks and time through the scripts and through a plain model. */
@Tag("redis")
class PermitsAndBansAgainstModelTest {

    private static final long LEASE = 10_000;
    private static final long RATE_PERIOD = 5_000;
    private static final long BAN_PERIOD = 8_000;
    private static final long BAN_DURATION = 12_000;
    private static final int MOST_REFUSALS = 3;

    private static final MovingClock CLOCK = new MovingClock();
    private static App app;

    enum Action {
        CALL,
        PEEK,
        END,
        RENEW,
        BLOCK,
        UNBLOCK
    }

    /** One step. Its number picks a call in progress, or is the seconds of a block. */
    record Step(long pauseMillis, Action action, int number) {}

    /** A concurrency bound beside a sliding log, under a ban. Times are milliseconds. */
    static final class Model {
        final ReferenceModel rate = ReferenceModel.of(Algorithm.SLIDING_LOG, RATE_PERIOD);
        final Map<Permit, Long> lapses = new HashMap<>();
        final List<Long> refusals = new ArrayList<>();
        int concurrent;
        int allowedRefusals;
        long blockedUntil;

        long inProgress(long now) {
            return lapses.values().stream().filter(lapse -> lapse > now).count();
        }

        boolean fits(long now) {
            return now >= blockedUntil && rate.fits(now, 1) && inProgress(now) < concurrent;
        }

        void call(long now, Permit permit) {
            if (fits(now)) {
                rate.charge(now, 1);
                lapses.put(permit, now + LEASE);
            } else if (now >= blockedUntil) {
                refusals.add(now);
                if (refusals.stream().filter(time -> now - time < BAN_PERIOD).count() > allowedRefusals) {
                    block(now + BAN_DURATION);
                }
            }
        }

        void block(long until) {
            blockedUntil = Math.max(blockedUntil, until);
            refusals.clear();
        }
    }

    @BeforeContainer
    static void start() {
        App.Builder builder = App.on(TestRedis.single()).bean("weirClock", Clock.class, CLOCK);
        for (int allowed = 0; allowed <= MOST_REFUSALS; allowed++) {
            builder = builder.properties(
                    "weir.limits.after%d.ban.after=%d/%dms".formatted(allowed, allowed, BAN_PERIOD),
                    "weir.limits.after%d.ban.duration=%dms".formatted(allowed, BAN_DURATION));
        }
        app = builder.start();
    }

    @AfterContainer
    static void stop() {
        app.close();
    }

    @Provide
    Arbitrary<List<Step>> steps() {
        return Combinators.combine(
                        Arbitraries.of(0L, 0L, 0L, 1L, 999L, 1000L, 1000L, 4000L, 7999L, 8000L, 9000L, 10_000L),
                        Arbitraries.frequency(
                                Tuple.of(20, Action.CALL),
                                Tuple.of(2, Action.PEEK),
                                Tuple.of(5, Action.END),
                                Tuple.of(4, Action.RENEW),
                                Tuple.of(1, Action.BLOCK),
                                Tuple.of(1, Action.UNBLOCK)),
                        Arbitraries.integers().between(1, 15))
                .as(Step::new)
                .list()
                .ofMinSize(20)
                .ofMaxSize(40);
    }

    /** It calls the store itself, so that a permit is renewed only where a step says so. */
    @Property(tries = 200, seed = "20302")
    void permitsAndBansAreDecidedAsTheModelDoes(
            @ForAll @IntRange(min = 1, max = 4) int concurrent,
            @ForAll @IntRange(min = 1, max = 6) int count,
            @ForAll @IntRange(max = MOST_REFUSALS) int allowedRefusals,
            @ForAll("steps") List<Step> steps) {
        BudgetStore store = new RedisBudgets(
                app.gateway(), app.get(LimitClock.class), new MemoryBudgets(app.get(LimitClock.class)));
        Limit terms = Limit.of(count, ofMillis(RATE_PERIOD))
                .withAlgorithm(Algorithm.SLIDING_LOG)
                .withConcurrent(concurrent);
        NamedLimit limit = app.get(LimitRegistry.class).find("after" + allowedRefusals);
        KeyedLimit key = KeyedLimit.of(
                limit,
                null,
                "k" + UUID.randomUUID(),
                null,
                LimitTerms.from(terms).specs());
        List<String> budgetKeys = key.specs().stream().map(key::budgetKey).toList();
        Model model = new Model();
        model.rate.rate(0, count);
        model.concurrent = concurrent;
        model.allowedRefusals = allowedRefusals;
        List<PermitRequest> running = new ArrayList<>();
        long now = 0;
        for (Step step : steps) {
            now += step.pauseMillis();
            CLOCK.set(MovingClock.START.plusMillis(now));
            PermitRequest picked = running.isEmpty() ? null : running.get(step.number() % running.size());
            if (step.action() == Action.BLOCK) {
                store.block(key, budgetKeys, step.number() * 1_000_000L).join();
                model.block(now + step.number() * 1000L);
            } else if (step.action() == Action.UNBLOCK) {
                store.unblock(key, budgetKeys).join();
                model.blockedUntil = 0;
                model.refusals.clear();
            } else if (step.action() == Action.END && picked != null) {
                store.release(picked).join();
                running.remove(picked);
                model.lapses.remove(picked.permit());
            } else if (step.action() == Action.RENEW && picked != null) {
                store.renew(picked).join();
                model.lapses.put(picked.permit(), now + LEASE);
            } else {
                decide(step.action() == Action.CALL, store, key, model, now, running);
            }
        }
    }

    private static void decide(
            boolean take, BudgetStore store, KeyedLimit key, Model model, long now, List<PermitRequest> running) {
        List<PermitRequest> requests = new ArrayList<>();
        PermitRequest.addAll(requests, key, 1, 0, false);
        requests.replaceAll(request -> take ? request : request.withPatience(PermitRequest.ONLY_LOOKING));

        CallDecision decision = new CallDecision(store.decide(requests, take).join());

        assertThat(decision.allowed()).isEqualTo(model.fits(now));
        if (take) {
            model.call(now, requests.get(1).permit());
            running.addAll(decision.allowed() ? List.of(requests.get(1)) : List.of());
        }
        boolean blocked = now < model.blockedUntil;
        assertThat(decision.blocked()).isEqualTo(blocked);
        assertThat(decision.results())
                .extracting(LimitResult::remaining)
                .containsExactly(
                        blocked ? 0 : model.rate.size - model.rate.used(now),
                        blocked ? 0 : Math.max(model.concurrent - model.inProgress(now), 0));
        assertThat(decision.retryAfter().isPresent())
                .isEqualTo(!decision.allowed() && (blocked || !model.rate.fits(now, 1)));
        decision.retryAfter().ifPresent(wait -> {
            LongPredicate hasRoom = time -> time >= model.blockedUntil && model.rate.fits(time, 1);
            assertThat(hasRoom.test(now + wait.toMillis())).as("never early").isTrue();
            assertThat(hasRoom.test(now + wait.toMillis() - 1)).as("never late").isFalse();
        });
    }
}
