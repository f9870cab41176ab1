package dev.weir.faults;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.actuate.internal.WeirHealthIndicator;
import dev.weir.cache.Cache;
import dev.weir.cache.Caches;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.internal.redis.PrimaryStatus;
import dev.weir.limit.Decision;
import dev.weir.limit.Limit;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiterUnavailableException;
import dev.weir.limit.RateLimiters;
import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.Shop;
import dev.weir.testing.TestRedis;
import dev.weir.testing.Vendors;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongUnaryOperator;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Each node has a relay that plays a service's rule, and is told nothing but its address. */
@Tag("redis")
@ExtendWith(OutputCaptureExtension.class)
@Tag("slow")
class HostedRedisTest {
    private final TestRedis redis = TestRedis.start();
    private final Relay first = Relay.to(redis);
    private final Relay second = Relay.to(redis);
    private final Shop.Database database = new Shop.Database();
    private final App.Builder shops = Shop.in(App.builder(), database);

    @AfterEach
    void stop() {
        first.close();
        second.close();
        redis.close();
    }

    private App start(Relay relay) {
        return shops.properties(relay.properties()).start();
    }

    private static String health(App app) {
        return new WeirHealthIndicator(app.gateway(), app.get(CacheRegistry.class))
                .health()
                .getStatus()
                .getCode();
    }

    private static Cache<String> texts(App app) {
        return app.get(Caches.class).get("texts", String.class);
    }

    private void assertSharesEverything(App one, App other) {
        Shop writer = one.get(Shop.class);
        Shop reader = other.get(Shop.class);
        int loads = database.loads.get();
        LongStream.range(100, 120).forEach(id -> assertThat(reader.revision(id)).isEqualTo(writer.revision(id)));
        assertThat(database.loads).hasValue(loads + 20);

        for (LongUnaryOperator write :
                List.<LongUnaryOperator>of(writer::revise, writer::reviseAndClear, writer::reviseByTag)) {
            reader.revision(1);
            long written = write.applyAsLong(1);
            until(() -> reader.revision(1) == written);
        }
        String key = UUID.randomUUID().toString();
        texts(other).get(key, () -> "old");
        texts(one).put(key, "new");
        until(() -> texts(other).getIfPresent(key).equals(Optional.of("new")));

        RateLimiter both = one.get(RateLimiters.class).of("both", Limit.of("5/1h"), Limit.of("100/day"));
        assertThat(Stream.of(null, "ann").map(both::tryAcquire))
                .allMatch(decision -> decision.allowed() && !decision.degraded());
        List<CompletableFuture<Decision>> crowd =
                IntStream.range(0, 500).mapToObj(both::tryAcquireAsync).toList();
        assertThat(crowd).allMatch(call -> call.join().allowed() && !call.join().degraded());
        assertThat(Stream.of(one, other).map(HostedRedisTest::health)).containsOnly("UP");
    }

    @Test
    void aShardedRedisBehindOneAddressIsNoticedAtStartUp() {
        try (App one = start(first.rewrite(Vendors::sharded));
                App other = start(second.rewrite(Vendors::sharded))) {
            assertThat(one.gateway().isSharded()).isTrue();
            assertSharesEverything(one, other);
            one.get(RateLimiters.class).resetAll();
        }
    }

    @Test
    void aNodeThatHasNotNoticedTheShardsStillInvalidatesWhereTheOthersRead() {
        try (App unaware = start(first);
                App aware = start(second.rewrite(Vendors::sharded))) {
            first.rewrite(Vendors::sharded);
            aware.get(Shop.class).revision(1);
            assertThat(unaware.gateway().isSharded()).isFalse();

            unaware.get(Shop.class).revise(1);

            assertThat(redis.keys("*:c:revisions:1*"))
                    .singleElement()
                    .satisfies(key ->
                            assertThat(redis.getBytes(key)).as("only a mark").matches("2 \\d+   0\n"));
            until(() -> aware.get(Shop.class).revision(1) == 1);
            assertSharesEverything(unaware, aware);
        }
    }

    @Test
    void aLimitThatMeetsTheShardsFirstIsStillDecidedByRedis() {
        try (App app = start(first)) {
            first.rewrite(Vendors::sharded);

            Decision decision = app.get(RateLimiters.class)
                    .of("both", Limit.of("5/1h"), Limit.of("100/day"))
                    .tryAcquire(null);

            assertThat(app.gateway().isSharded()).isTrue();
            assertThat(decision.degraded()).isFalse();
            assertThat(decision.remaining()).isEqualTo(4);
        }
    }

    @Test
    void anInvalidationThatWasMissedBeforeTheShardsCameReachesItsPartition() {
        try (App away = start(first);
                App other = start(second.rewrite(Vendors::sharded))) {
            other.get(Shop.class).revision(1);
            first.cut();
            away.get(Shop.class).revise(1);

            first.rewrite(Vendors::sharded).restore();

            assertThat(away.get(Shop.class).revision(1)).isEqualTo(1);
            until(() -> other.get(Shop.class).revision(1) == 1);
        }
    }

    @Test
    void nodesAgreeAgainWhenTheShardsAreGone() {
        try (App old = start(first.rewrite(Vendors::sharded))) {
            first.cut();
            first.rewrite(words -> words).restore();
            until(() -> !old.gateway().isSharded() && health(old).equals("UP"));

            try (App fresh = start(second)) {
                assertSharesEverything(old, fresh);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void invalidationsArriveOnAServerlessCluster(boolean namedAsCluster, CapturedOutput log) {
        first.rewrite(Vendors.serverless(first.port()));
        App.Builder application = namedAsCluster
                ? shops.properties("spring.data.redis.cluster.nodes=127.0.0.1:" + first.port())
                : shops.properties(first.properties());
        try (App one = application.start();
                App other = application.start()) {
            assertSharesEverything(one, other);
        }
        assertThat(log).doesNotContain("refuses to publish");
    }

    @Test
    void anInvalidationWhoseMessageIsTurnedAwayIsSentAgain() {
        UnaryOperator<List<String>> serverless = Vendors.serverless(first.port());
        try (App one = start(first.rewrite(serverless));
                App other = start(second.rewrite(Vendors.serverless(second.port())))) {
            other.get(Shop.class).revision(1);
            first.rewrite(
                    words -> words.get(0).equals("PUBLISH") ? Vendors.error("ERR throttled") : serverless.apply(words));
            until(() -> !one.get(CacheRegistry.class).isChannelUp());
            one.get(Shop.class).revise(1);
            assertThat(one.get(CacheRegistry.class).pendingInvalidations()).isEqualTo(1);
            assertThat(health(one)).isEqualTo("DEGRADED");

            first.rewrite(serverless);

            until(() -> other.get(Shop.class).revision(1) == 1);
        }
    }

    @Test
    void aRedirectFromAClusterOfOneAddressIsFollowedByANewConnection() {
        UnaryOperator<List<String>> serverless = Vendors.serverless(first.port());
        try (App app = start(first.rewrite(serverless))) {
            AtomicBoolean reconnected = new AtomicBoolean();
            first.rewrite(words -> {
                reconnected.compareAndSet(false, words.get(0).equals("HELLO"));
                return Vendors.isScript(words) && !reconnected.get()
                        ? Vendors.error("MOVED 1 127.0.0.1:" + first.port())
                        : serverless.apply(words);
            });

            assertThat(app.get(Shop.class).reachesRedis("ann")).isFalse();

            until(() -> app.get(Shop.class).reachesRedis("ann"));
        }
    }

    @Test
    void aServiceThatThrottlesGetsNoReleasesOfLeasesThatItNeverGave() {
        try (App app = start(first)) {
            AtomicInteger scripts = new AtomicInteger();
            first.rewrite(Vendors.refusing(
                    words -> Vendors.isScript(words) && scripts.incrementAndGet() > 0,
                    "ERR max requests limit exceeded"));
            CompletableFuture<Boolean> recovery = new CompletableFuture<>();

            LongStream.range(0, 20).forEach(app.get(Shop.class)::revision);
            app.gateway().onRecovery(() -> recovery.complete(true));
            app.get(Shop.class).revision(20);

            recovery.join();
            assertThat(scripts).hasValue(21);
        }
    }

    @Test
    void aChannelThatAnswersPingButCarriesNothingIsDown(CapturedOutput log) {
        try (App app = start(first)) {
            CacheRegistry caches = app.get(CacheRegistry.class);
            assertThat(caches.isChannelUp()).isTrue();

            first.rewrite(
                    words -> words.get(0).equals("PUBLISH") ? List.of("PUBLISH", "elsewhere", words.get(2)) : words);

            until(() -> log.getAll().contains("passes no message on"));
            assertThat(caches.isChannelUp()).isFalse();
            assertThat(health(app)).isEqualTo("DEGRADED");
            first.rewrite(words -> words);
            until(caches::isChannelUp);
        }
    }

    @Test
    void withoutSubscribeCachesWorkAndLocalCopiesLapse() {
        UnaryOperator<List<String>> envoy =
                Vendors.refusing(words -> words.get(0).matches("SUBSCRIBE|PUBLISH|HELLO"), "ERR unknown command");
        try (App one = start(first.rewrite(envoy));
                App other = start(second.rewrite(envoy))) {
            other.get(Shop.class).revision(1);
            one.get(Shop.class).revision(1);
            assertThat(database.loads).hasValue(1);

            one.get(Shop.class).revise(1);

            until(() -> other.get(Shop.class).revision(1) == 1);
            assertThat(health(other)).isEqualTo("DEGRADED");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "ERR max requests limit exceeded, EVAL.*",
        "upstream failure, .*",
        "ERR Error running script: @user_script:12: -ERR Out of memory, EVAL.*",
        "NOAUTH Authentication required., .*"
    })
    void aVendorsOwnErrorIsAnOutageWithItsWordsInTheLog(String error, String commands, CapturedOutput log) {
        try (App app = shops.properties(first.properties())
                .properties("weir.limits.browsing.on-redis-failure=allow")
                .start()) {
            Shop shop = app.get(Shop.class);
            first.rewrite(Vendors.refusing(words -> words.get(0).matches(commands), error));

            shop.browse("ann");
            assertThat(shop.order("ann")).matches(decision -> decision.allowed() && decision.degraded());
            assertThat(shop.revision(1)).isZero();
            assertThat(shop.revise(1)).isEqualTo(1);
            assertThat(health(app)).isEqualTo("DEGRADED");
            assertThat(log).contains(error);

            first.rewrite(words -> words);
            until(() -> shop.reachesRedis("ann"));
            assertThat(shop.revision(1)).isEqualTo(1);
        }
    }

    @Test
    void aLoginThatFailsInAVendorsWordsDoesNotStopStartUp(CapturedOutput log) {
        first.rewrite(Vendors.refusing(words -> true, "ERR_IAM_EXHAUSTED"));
        try (App app = start(first)) {
            assertThat(app.get(Shop.class).order("ann").degraded()).isTrue();
            assertThat(log).contains("ERR_IAM_EXHAUSTED");

            first.rewrite(words -> words);
            until(() -> app.get(Shop.class).reachesRedis("ann"));
        }
    }

    @Test
    void aRotatedPasswordFollowsTheFailurePolicy(CapturedOutput log) {
        redis.server().call("ACL SETUSER shop on >old ~* &* +@all");
        try (App app = shops.properties(first.properties())
                .properties(
                        "spring.data.redis.username=shop",
                        "spring.data.redis.password=old",
                        "weir.limits.strict.rate=5/1h",
                        "weir.limits.strict.on-redis-failure=deny")
                .start()) {
            Shop shop = app.get(Shop.class);
            redis.server().call("ACL SETUSER shop <old >new");
            redis.server().call("CLIENT KILL USER shop");
            until(() -> log.getAll().contains("WRONGPASS") && !shop.reachesRedis("ann"));

            assertThat(shop.order("ann").allowed()).isTrue();
            assertThat(shop.revision(1)).isZero();
            assertThat(shop.revise(1)).isEqualTo(1);
            assertThatThrownBy(() -> app.get(RateLimiters.class).get("strict").acquire("ann", 1, Duration.ZERO))
                    .isInstanceOf(RateLimiterUnavailableException.class);
            assertThat(health(app)).isEqualTo("DEGRADED");
        }
    }

    @Test
    void aServerThatCallsItselfASlaveIsNoPrimary() {
        first.rewrite(Vendors::slave);
        try (App app = shops.staticReplicas(first.port(), second.port()).start()) {
            until(() -> app.gateway().isAvailable("k"));
            assertThat(app.gateway().primaries())
                    .extracting(PrimaryStatus::address)
                    .containsExactly("127.0.0.1:" + second.port());
        }
        try (App app = start(first)) {
            assertThat(app.gateway().primaries().get(0).problem()).contains("replica");
        }
    }
}
