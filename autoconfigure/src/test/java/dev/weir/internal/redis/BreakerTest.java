package dev.weir.internal.redis;

import static dev.weir.internal.redis.Scripts.failureOf;
import static dev.weir.internal.redis.Scripts.failureOfIncrement;
import static dev.weir.internal.redis.Scripts.first;
import static dev.weir.internal.redis.Scripts.increment;
import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.internal.embedded.RedisProcess;
import dev.weir.internal.redis.connection.RedisSetup;
import dev.weir.internal.redis.lettuce.LettuceGateway;
import dev.weir.testing.App;
import dev.weir.testing.ChildJvm;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;

@Tag("redis")
class BreakerTest {

    private final TestRedis redis = TestRedis.start();
    private final Relay relay = Relay.to(redis);
    private final ServerLog log = new ServerLog(relay.port());

    @AfterEach
    void stop() {
        log.close();
        relay.close();
        redis.close();
    }

    private App start(String timeout) {
        App app = App.on(relay)
                .quiet()
                .properties("weir.redis.timeout=" + timeout)
                .start();
        until(() -> app.gateway().isAvailable("k"));
        return app;
    }

    @Test
    void aFrozenRedisOpensTheBreakerWhichAnswersAtOnceAndLogsOneLineEachWay() {
        try (App app = start("500ms")) {
            RedisGateway gateway = app.gateway();
            SharedScript shared = gateway.share(Scripts.SHARED_INCREMENT, Traffic.LIMITS);
            AtomicInteger recoveries = new AtomicInteger();
            gateway.onRecovery(recoveries::incrementAndGet);
            int before = log.lines().size();

            relay.freeze();
            List<CompletableFuture<List<Object>>> calls = IntStream.range(0, 300)
                    .mapToObj(i -> shared.run(List.of("early"), List.of()))
                    .toList();
            assertThat(failureOfIncrement(gateway, "early")).isInstanceOf(RedisUnavailableException.class);
            assertThat(calls).allMatch(call -> failureOf(call) instanceof RedisUnavailableException);
            until(() -> !gateway.isAvailable("k"));
            for (Traffic traffic : Traffic.values()) {
                SharedScript any = gateway.share(Scripts.SHARED_INCREMENT, traffic);
                until(() -> any.run(List.of("early"), List.of()).isCompletedExceptionally());
            }
            assertThat(shared.run(List.of("k"), List.of())).isCompletedExceptionally();
            assertThat(gateway.primaries()).singleElement().matches(node -> !node.available());

            relay.restore();
            until(() -> recoveries.get() > 0);
            assertThat(first(shared.run(List.of("k"), List.of())))
                    .as("nothing was kept for later")
                    .isEqualTo(1);
            assertThat(log.lines().stream().skip(before))
                    .satisfiesExactly(
                            line -> assertThat(line)
                                    .contains("WARN", "is unavailable")
                                    .doesNotContain("enabled=false"),
                            line -> assertThat(line).contains("INFO", "is available again"));
        }
    }

    @Test
    void oneLateReplyLeavesTheBreakerClosedAndIsFollowedByARecovery() {
        try (App app = start("1500ms")) {
            AtomicInteger recoveries = new AtomicInteger();
            app.gateway().onRecovery(recoveries::incrementAndGet);

            relay.freeze();
            assertThat(failureOfIncrement(app.gateway(), "late")).isInstanceOf(RedisUnavailableException.class);
            relay.restore();

            assertThat(increment(app.gateway(), "k")).isEqualTo(1);
            until(() -> recoveries.get() > 0);
            assertThat(log.lines()).noneMatch(line -> line.contains("is unavailable"));
        }
    }

    @Test
    void anIdleNodeNoticesAFrozenRedis() {
        try (App app = start("250ms")) {
            relay.freeze();

            until(() -> !app.gateway().isAvailable("k"));
            assertThat(app.gateway().primaries().get(0).problem()).contains("did not answer");
        }
    }

    @Test
    void aLostReplyIsNeverSentAgainAndTheNextCallWaitsForTheNewConnection() {
        try (App app = start("20s")) {
            relay.dropNextReply();

            assertThat(failureOfIncrement(app.gateway(), "k")).isInstanceOf(RedisUnavailableException.class);

            until(() -> failureOfIncrement(app.gateway(), "other") == null);
            assertThat(relay.droppedReplies()).isEqualTo(1);
            assertThat(redis.commands().get("k")).isEqualTo("1");
            assertThat(log.lines()).noneMatch(line -> line.startsWith("WARN"));
        }
    }

    @Test
    void aChannelIsDownWhileItsConnectionIsSilentAndThenComesBack() {
        try (App app = start("20s")) {
            Heard heard = new Heard();
            app.gateway().subscribe("news", heard);

            relay.freeze();
            until(() -> heard.last().equals("down"));
            assertThat(app.gateway().isAvailable("k"))
                    .as("the channel did not wait for the breaker")
                    .isTrue();
            relay.restore();
            until(() -> heard.last().equals("up"));
            redis.commands().publish("news", "hello");

            until(() -> heard.last().equals("hello"));
            assertThat(heard.events).containsExactly("up", "down", "up", "hello");
        }
    }

    @Test
    void aDemotedServerIsUnavailableUntilItIsAPrimaryAgain() {
        try (App app = start("20s")) {
            redis.server().commands().replicaof(RedisProcess.HOST, TestRedis.freePort());

            assertThat(failureOfIncrement(app.gateway(), "k")).isInstanceOf(RedisUnavailableException.class);
            until(() -> !app.gateway().isAvailable("k"));
            assertThat(app.gateway().primaries().get(0).problem()).contains("replica");

            redis.server().commands().replicaofNoOne();
            until(() -> app.gateway().isAvailable("k"));
            assertThat(increment(app.gateway(), "k")).isEqualTo(1);
        }
    }

    @Test
    void aFullRedisIsAnOutageThatIsLoggedOnce() {
        try (App app = start("20s")) {
            assertThat(app.gateway().recentRefusal()).isNull();
            redis.commands().configSet("maxmemory", "1");

            assertThat(failureOfIncrement(app.gateway(), "k")).isInstanceOf(RedisUnavailableException.class);
            assertThat(failureOfIncrement(app.gateway(), "k")).hasMessageContaining("OOM");
            assertThat(app.gateway().recentRefusal()).contains("OOM");

            redis.commands().configSet("maxmemory", "0");
            assertThat(increment(app.gateway(), "k")).isEqualTo(1);
            assertThat(String.join("\n", log.lines())).containsOnlyOnce("turns calls away");
        }
    }

    @Test
    void aRedisThatWasNeverReachedGetsAWarningThatNamesTheWayWithoutOne() {
        relay.cut();

        App.on(relay).quiet().start().close();

        assertThat(log.lines())
                .anySatisfy(line -> assertThat(line)
                        .contains("WARN", "on this node alone", "caches store nothing", "weir.redis.enabled=false"));
    }

    @Test
    void aPasswordThatStopsWorkingIsAnOutageThatIsLoggedAsAnError() {
        try (App app = start("20s")) {
            redis.commands().configSet("requirepass", "secret");
            redis.server().call("CLIENT KILL TYPE normal");

            until(() -> log.lines().stream().anyMatch(line -> line.startsWith("ERROR")));
            until(() -> failureOfIncrement(app.gateway(), "k") instanceof RedisUnavailableException outage
                    && outage.reason() == RedisUnavailableException.Reason.SETTINGS);
            assertThat(log.lines())
                    .anySatisfy(line -> assertThat(line).contains("ERROR", "spring.data.redis.username and password"));

            redis.commands().configSet("requirepass", "");
            until(() -> failureOfIncrement(app.gateway(), "k") == null);
        }
    }

    /** A new thread joins its creator's group, so a group of this test's own holds the threads that Weir started. */
    @Test
    void closingFailsWhatIsInFlightAndLeavesNoThreadOrConnection() throws Exception {
        ThreadGroup threads = new ThreadGroup("application");
        FutureTask<App> starting = new FutureTask<>(() -> {
            App app = start("20s");
            app.gateway().subscribe("news", new Heard());
            return app;
        });
        Thread starter = new Thread(threads, starting);
        starter.start();
        starter.join();
        App app = starting.get();
        RedisGateway gateway = app.gateway();
        assertThat(threads.activeCount()).isPositive();
        relay.freeze();
        CompletableFuture<List<Object>> call = Scripts.run(gateway, Scripts.INCREMENT, List.of("k"), List.of());

        app.close();
        relay.restore();

        assertThat(failureOf(call)).isInstanceOf(RedisUnavailableException.class);
        assertThat(failureOfIncrement(gateway, "k")).isInstanceOf(RedisUnavailableException.class);
        until(() -> relay.connections() == 0);
        until(() -> threads.activeCount() == 0);
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void aPauseOfTheJvmTimesNothingOut() throws Exception {
        try (ChildJvm child = new ChildJvm("128m", Paused.class, String.valueOf(relay.port()))) {
            assertThat(child.hear()).isEqualTo("connected");
            relay.freeze();
            child.proceed();
            assertThat(child.hear()).isEqualTo("sent");

            child.pause();
            Thread.sleep(Paused.TIMEOUT.plusMillis(300).toMillis());
            child.resume();
            // The reply comes only after the child has looked at its deadlines again.
            Thread.sleep(100);
            relay.restore();

            assertThat(child.hear()).isEqualTo("failure: null, available: true");
        }
    }

    static final class Paused {

        static final Duration TIMEOUT = Duration.ofMillis(1500);

        public static void main(String[] args) throws IOException {
            RedisSetup setup = new RedisSetup(
                    new RedisStandaloneConfiguration(RedisProcess.HOST, Integer.parseInt(args[0])),
                    LettuceClientConfiguration.defaultConfiguration());
            try (LettuceGateway gateway = LettuceGateway.open(setup, TIMEOUT, "weir")) {
                until(() -> failureOfIncrement(gateway, "k") == null);
                ChildJvm.say("connected");
                ChildJvm.awaitParent();
                CompletableFuture<List<Object>> call = Scripts.run(gateway, Scripts.INCREMENT, List.of("k"), List.of());
                ChildJvm.say("sent");
                ChildJvm.say("failure: " + failureOf(call) + ", available: " + gateway.isAvailable("k"));
            }
        }
    }
}
