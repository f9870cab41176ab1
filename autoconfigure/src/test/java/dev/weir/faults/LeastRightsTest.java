package dev.weir.faults;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.cache.Caches;
import dev.weir.internal.redis.RedisRejectedException;
import dev.weir.limit.Algorithm;
import dev.weir.limit.Decision;
import dev.weir.limit.Limit;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import dev.weir.testing.App;
import dev.weir.testing.Shop;
import dev.weir.testing.TestRedis;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongUnaryOperator;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;

/** Holds the ACL rule in the manual to what Weir sends. */
@Tag("redis")
@ExtendWith(OutputCaptureExtension.class)
class LeastRightsTest {

    private static final Pattern RULE = Pattern.compile("ACL SETUSER shop [^`]+");
    private static final Pattern COMMAND_IN_LUA = Pattern.compile("(?:call|try|typed)\\('([A-Z]+)'");

    private static String documentedRule() throws IOException {
        String manual = Files.readString(Path.of("..", "docs", "redis.md"));
        return RULE.matcher(manual)
                .results()
                .findFirst()
                .orElseThrow()
                .group()
                .strip()
                .replaceAll("\\s+", " ");
    }

    private static App.Builder asUser(TestRedis redis, String rule, Shop.Database database) {
        String user = "u" + System.nanoTime();
        redis.servers().forEach(server -> server.call(rule.replace("shop", user)));
        return Shop.in(App.on(redis), database)
                .properties(
                        "weir.key-prefix=weir:" + user,
                        "spring.data.redis.username=" + user,
                        "spring.data.redis.password=secret");
    }

    @Test
    void theRuleNamesEveryCommandInAScript() throws IOException {
        Set<String> commands = new TreeSet<>();
        for (Resource lua : new PathMatchingResourcePatternResolver().getResources("classpath*:dev/weir/**/*.lua")) {
            if (!lua.getURL().getPath().contains("/geo/")) {
                COMMAND_IN_LUA
                        .matcher(lua.getContentAsString(StandardCharsets.UTF_8))
                        .results()
                        .forEach(call -> commands.add("+" + call.group(1).toLowerCase(Locale.ROOT)));
            }
        }

        assertThat(documentedRule().split(" ")).containsAll(commands).contains("+hget", "+zadd");
    }

    @ParameterizedTest
    @MethodSource("dev.weir.testing.TestRedis#both")
    void theDocumentedRightsAreEnough(TestRedis redis, CapturedOutput log) throws IOException {
        App.Builder shops = asUser(redis, documentedRule(), new Shop.Database());
        try (App one = shops.start();
                App other = shops.start()) {
            for (Algorithm algorithm : Algorithm.values()) {
                RateLimiter limiter = one.get(RateLimiters.class)
                        .of(algorithm.name(), Limit.of("5/1h").withAlgorithm(algorithm));
                Decision decision = limiter.tryAcquire("ann", 2);
                assertThat(decision.allowed() && !decision.degraded()).isTrue();
                limiter.settle(decision, 1);
                assertThat(limiter.reset("ann")).isTrue();
            }
            RateLimiter bounded = one.get(RateLimiters.class).of("bounded", Limit.concurrent(1));
            bounded.release(bounded.tryAcquire("ann"));
            assertThat(bounded.block("ann", Duration.ofMinutes(1)) && bounded.reset("ann"))
                    .isTrue();
            assertThat(bounded.override(Limit.concurrent(2), Duration.ofMinutes(1)))
                    .isTrue();
            until(() -> other.get(RateLimiters.class)
                            .of("bounded", Limit.concurrent(1))
                            .peek("ann")
                            .limit()
                    == 2);
            Shop writer = one.get(Shop.class);
            Shop reader = other.get(Shop.class);
            for (LongUnaryOperator write :
                    List.<LongUnaryOperator>of(writer::revise, writer::reviseAndClear, writer::reviseByTag)) {
                reader.revision(1);
                long written = write.applyAsLong(1);
                until(() -> reader.revision(1) == written);
            }
            one.get(Caches.class).get("texts", String.class).put("k", "v");
        }
        assertThat(log).doesNotContain("NOPERM", "ERROR");
    }

    @Test
    void aMissingRightIsALoudErrorAndNoOutage() throws IOException {
        String rule = documentedRule().replace(" +set ", " ").replace(" +hset ", " ");
        try (App app = asUser(TestRedis.single(), rule, new Shop.Database()).start()) {
            assertThatThrownBy(() -> app.get(Shop.class).order("ann"))
                    .isInstanceOf(RedisRejectedException.class)
                    .hasMessageContaining("ACL rights");
            assertThatThrownBy(() -> app.get(Shop.class).revision(1)).isInstanceOf(RedisRejectedException.class);
            assertThat(app.gateway().isAvailable("any")).isTrue();
        }
    }

    @Test
    void withoutChannelRightsTheLogNamesThemAndLocalCopiesStillLapse(CapturedOutput log) throws IOException {
        String rule = documentedRule().replace("&weir:shop:*", "");
        App.Builder shops = asUser(TestRedis.single(), rule, new Shop.Database());
        try (App one = shops.start();
                App other = shops.start()) {
            other.get(Shop.class).revision(1);

            one.get(Shop.class).revise(1);

            until(() -> other.get(Shop.class).revision(1) == 1);
            assertThat(log).contains("The user needs +subscribe, +publish and &" + one.prefix());
        }
    }
}
