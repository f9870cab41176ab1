package dev.weir.limit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.weir.autoconfigure.WeirAutoConfiguration;
import dev.weir.internal.config.MisconfigurationException;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Lazy;

/** One application makes every mistake, and one message names each with its place and its fix. */
class MistakesTest {

    private static List<String> lines;

    record User(long id, Map<String, StringBuilder> labels) {}

    @SuppressWarnings("UnusedMethod")
    static class Wrong {
        @RateLimited(rate = "100")
        void badRate() {}

        @RateLimited(concurrent = "many")
        void badConcurrent() {}

        @RateLimited(rate = "1/s", finalCost = "#status")
        void statusOfAMethod() {}

        @RateLimited(rate = "1/s", condition = "caller.in('10.0.0.0/33')")
        void badNetwork() {}

        @RateLimited(rate = "1/s", key = "caller.claim()")
        void unnamedClaim() {}

        @RateLimited(rate = "100/M")
        void ambiguousRate() {}

        @RateLimited("100/1m")
        void rateAsName() {}

        @RateLimited
        void noRate() {}

        @RateLimited(rate = "${missing.rate}")
        void placeholder() {}

        @RateLimited(rate = "1/s", maxWait = "500")
        void noUnit() {}

        @RateLimited(rate = "1/s", capacity = "5", algorithm = Algorithm.FIXED_WINDOW)
        void windowCapacity() {}

        @RateLimited(rate = "20000/m", algorithm = Algorithm.SLIDING_LOG)
        void longLog() {}

        @RateLimited(rate = "1/s", key = "#userId")
        void unknownVariable(long id) {}

        @RateLimited(rate = "1/s", key = "id")
        void noHash(long id) {}

        @RateLimited(rate = "1/s", key = "#user.name")
        void unknownProperty(User user) {}

        @RateLimited(rate = "1/s", key = "#user")
        void unusableKey(User user) {}

        @RateLimited(rate = "1/s", key = "caller.port")
        void unknownCallerPart() {}

        @RateLimited(rate = "1/s", key = "caller")
        void wholeCaller() {}

        @RateLimited(rate = "1/s", tier = "@plans.of(#id)")
        void unknownBean(long id) {}

        @RateLimited(rate = "1/s", cost = "#result")
        void earlyResult() {}

        @RateLimited(rate = "1/s", cost = "-1")
        void negativeCost() {}

        @RateLimited(rate = "1/s", condition = "#id")
        void notACondition(long id) {}

        @RateLimited(rate = "1/s", key = "#id +")
        void syntax(long id) {}

        @RateLimited(rate = "1/s", fallbackMethod = "other")
        String badFallback(long id) {
            return "";
        }

        int other(long id) {
            return 0;
        }

        @RateLimited(rate = "1/s", finalCost = "#error == null ? 0 : 1")
        Future<String> unseenResult() {
            return new CompletableFuture<>();
        }

        @RateLimited(concurrent = "1")
        Callable<String> unseenEnd() {
            return () -> "";
        }

        @RateLimited(rate = "1/s")
        private void hidden() {}

        @RateLimited(rate = "1/s")
        final void sealed() {}

        @RateLimited(rate = "1/s")
        void overloaded(int a) {}

        @RateLimited(rate = "1/s")
        void overloaded(String a) {}

        @RateLimited(rate = "1/s")
        @RateLimited(rate = "9/m")
        void repeated() {}

        @RateLimited(name = "shared", rate = "1/s")
        void first() {}

        @RateLimited(name = "shared", rate = "2/s")
        void second() {}
    }

    @Lazy
    static final class Final {
        @RateLimited(rate = "1/s")
        void call() {}
    }

    static class Asking {
        Asking(RateLimiters limiters) {
            limiters.get("nowhere");
        }
    }

    @BeforeAll
    static void start() {
        Throwable failure = catchThrowable(() -> App.on(TestRedis.single())
                .with(Wrong.class, Final.class, Asking.class)
                .properties(
                        "weir.limits.a.rate=1/day",
                        "weir.limits.a.zone=Mars/Olympus",
                        "weir.limits.a.key=",
                        "weir.limits.a.burst=5",
                        "weir.limits.a.max-wait=60",
                        "weir.limits.a.algorithm=gcra",
                        "weir.limits.a.tiers.pro.capacity=5",
                        "weir.limits.a.ban.after=3/1h",
                        "weir.limits.a.stage=later",
                        "weir.limits.a.prefetch=2s",
                        "weir.limits.quota.rate=1000/day",
                        "weir.limits.quota.prefetch=10ms",
                        "weir.limits.unitless.prefetch=10",
                        "weir.limits.packets.rate=5/s",
                        "weir.limits.packets.key=caller.port",
                        "weir.limits.elsewhere.rate=5/s",
                        "weir.limits.elsewhere.key=#user",
                        "weir.limits.b=5/s",
                        "weir.limit.c.rate=5/s",
                        "weir.key-prefix={app}")
                .start());
        assertThat(failure).isInstanceOf(MisconfigurationException.class);
        lines = failure.getMessage().lines().toList();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
                    Wrong.badRate()                | such as 100/1m
                    Wrong.ambiguousRate()          | Write 'm' or 'month'
                    Wrong.badConcurrent()          | a whole number or 'unlimited'
                    Wrong.statusOfAMethod()        | a limit with paths
                    Wrong.badNetwork()             | not an IP address or a network
                    Wrong.unnamedClaim()           | claim('name')
                    (weir.limits.a), ban           | both after and duration
                    weir.limits.a.stage            | before-security, after-security
                    Wrong.rateAsName()             | write rate =
                    Wrong.noRate()                 | weir.limits.wrong-no-rate.rate
                    Wrong.placeholder()            | missing.rate
                    Wrong.noUnit()                 | Write 500ms
                    Wrong.windowCapacity()         | Remove the capacity
                    Wrong.longLog()                | Use SLIDING_WINDOW
                    Wrong.unknownVariable(long)    | Use one of #id
                    Wrong.noHash(long)             | Write #id
                    Wrong.unknownProperty(User)    | User has no public getter
                    Wrong.unusableKey(User)        | KeyConverter
                    Wrong.unknownCallerPart()      | Use caller.ip
                    Wrong.wholeCaller()            | Use caller.ip
            Wrong.unknownBean(long)        | no bean of that name
                    Wrong.earlyResult()            | not known when
                    Wrong.negativeCost()           | not negative
                    Wrong.notACondition(long)      | true or false
                    Wrong.syntax(long)             | not valid SpEL
                    Wrong.badFallback(long)        | returns java.lang.String
                    Wrong.unseenResult()           | Return a CompletableFuture
                    Wrong.unseenEnd()              | Return a CompletableFuture
                    weir.limits.packets            | Use caller.ip
                    Wrong.hidden()                 | Remove 'private'
                    Wrong.sealed()                 | Remove 'final'
                    Final.call()                   | non-final class
                    Wrong.overloaded(int)          | Give each a name
                    Wrong.repeated()               | its own name
                    1/1s on MistakesTest.Wrong.first() | 2/1s on MistakesTest.Wrong.second()
                    RateLimiters.get               | 'nowhere'
                    (weir.limits.a)                | 'Mars/Olympus' is not a zone
                    weir.limits.a.key              | in quotes
                    weir.limits.a.burst            | rate, capacity, algorithm
                    weir.limits.a.max-wait         | has no unit
                    weir.limits.a.algorithm        | token-bucket, leaky-bucket
                    tier 'pro'                     | has no rate
                    (weir.limits.a)                | prefetch may be 1s at most
                    (weir.limits.quota)            | prefetch is only for token buckets
                    weir.limits.unitless.prefetch  | Write 10ms
                    weir.limits.b                  | 'rate: 5/s'
                    weir.limit.c.rate              | limits, caches
                    weir.key-prefix                | no braces
                    """)
    void theMessageNamesThePlaceAndTheFix(String place, String fix) {
        assertThat(lines).anySatisfy(line -> assertThat(line).contains(place, fix));
    }

    @Test
    void anExpressionForABeanThatThisContextLacksIsNoMistake() {
        assertThat(lines).noneMatch(line -> line.contains("weir.limits.elsewhere"));
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void bootShowsTheMessageInPlaceOfAStackTrace(CapturedOutput output) {
        SpringApplicationBuilder application = new SpringApplicationBuilder(WeirAutoConfiguration.class)
                .web(WebApplicationType.NONE)
                .properties("weir.redis.timeout=5");

        assertThatThrownBy(application::run).isInstanceOf(MisconfigurationException.class);

        assertThat(output.getAll())
                .contains("APPLICATION FAILED TO START", "weir.redis.timeout: '5' has no unit")
                .doesNotContain("\tat ");
    }
}
