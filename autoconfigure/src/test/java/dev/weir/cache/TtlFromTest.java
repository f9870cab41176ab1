package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.cache.internal.model.CacheStats.Uncached;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import reactor.core.publisher.Mono;

/** An entry whose value says how long it lives. */
@Tag("redis")
@ExtendWith(OutputCaptureExtension.class)
@ParameterizedClass
@MethodSource("dev.weir.testing.TestRedis#both")
class TtlFromTest {
    private static final ManualClock CLOCK = new ManualClock();
    private static final AtomicInteger IDS = new AtomicInteger();
    private static Nodes nodes;

    public record Token(Object life) {}

    @EnableCaching(proxyTargetClass = true)
    static class Tokens {
        @Cached(name = "tokens", key = "#id", ttlFrom = "#result.life")
        public Optional<Token> find(int id, Token token) {
            return Optional.ofNullable(token);
        }

        @Cached(key = "#id", ttlFrom = "#result.life", ttl = "5m")
        public Token capped(int id, Token token) {
            return token;
        }

        @Cached(key = "#id", ttlFrom = "#result.life", store = "local")
        public Token local(int id, Token token) {
            return token;
        }

        @Cached(key = "#id", ttlFrom = "#result.life")
        public Mono<Token> mono(int id, Token token) {
            return Mono.just(token);
        }

        @Cached(key = "#id", ttlFrom = "#result.life")
        public CompletableFuture<Token> later(int id, Token token) {
            return CompletableFuture.completedFuture(token);
        }

        @Cacheable(cacheNames = "springs", key = "#id")
        public Token spring(int id, Token token) {
            return token;
        }
    }

    private final Tokens tokens = nodes.get(0, Tokens.class);

    TtlFromTest(@SuppressWarnings("unused") TestRedis redis) {}

    @BeforeParameterizedClassInvocation
    static void start(TestRedis redis) {
        nodes = new Nodes(
                App.on(redis)
                        .with(Tokens.class)
                        .bean("weirClock", Clock.class, CLOCK)
                        .properties("weir.spring-cache.enabled=true", "weir.caches.springs.ttl-from=#result.life"),
                1);
    }

    @AfterParameterizedClassInvocation(injectArguments = false)
    static void stop() {
        nodes.close();
    }

    /** Jitter may take up to a tenth off. */
    private static void assertLives(Duration life, Object given, BiFunction<Integer, Token, Token> method) {
        int id = IDS.incrementAndGet();
        Token first = new Token(given);
        assertThat(method.apply(id, first)).isSameAs(first);
        CLOCK.advance(life.multipliedBy(89).dividedBy(100));
        assertThat(method.apply(id, new Token(1))).isEqualTo(first);
        CLOCK.advance(life.multipliedBy(11).dividedBy(100));
        assertThat(method.apply(id, new Token(1))).isEqualTo(new Token(1));
    }

    @Test
    void aDurationAnInstantOrSecondsIsTheLife() {
        Duration hour = Duration.ofHours(1);
        for (BiFunction<Integer, Token, Token> method : List.<BiFunction<Integer, Token, Token>>of(
                (id, token) -> tokens.find(id, token).orElseThrow(),
                tokens::local,
                (id, token) -> tokens.mono(id, token).block(),
                (id, token) -> tokens.later(id, token).join(),
                tokens::spring)) {
            assertLives(hour, hour, method);
            assertLives(hour, CLOCK.instant().plus(hour), method);
            assertLives(hour, 3600, method);
            assertLives(Duration.ofMillis(500), 0.5, method);
            assertLives(Duration.ofMinutes(1), null, method);
        }
    }

    @Test
    void aTtlCapsIt() {
        assertLives(Duration.ofMinutes(5), Instant.MAX, tokens::capped);
        assertLives(Duration.ofMinutes(2), 120L, tokens::capped);
    }

    @Test
    void aPutFollowsItAndANullResultDoesNotAskIt() {
        Cache<Token> cache = nodes.get(0, Caches.class).get("tokens", Token.class);
        cache.put(-1, new Token(5));
        tokens.find(-2, null);
        assertThat(cache.getIfPresent(-1)).isPresent();
        CLOCK.advance(Duration.ofSeconds(5));

        assertThat(cache.getIfPresent(-1)).isEmpty();
        assertThat(tokens.find(-2, new Token(1))).isEmpty();
    }

    @Test
    void zeroOrLessOrAnUnusableLifeStoresNothing(CapturedOutput log) {
        for (Object life : List.of(0, -1, Duration.ZERO, CLOCK.instant().minusSeconds(1), "soon")) {
            assertThat(tokens.find(-3, new Token(life))).contains(new Token(life));
        }

        assertThat(nodes.stats(0, "tokens").uncached(Uncached.EXPIRED).sum()).isEqualTo(5);
        assertThat(log.getAll()).containsOnlyOnce("its ttlFrom failed").contains("must give a Duration");
    }
}
