package dev.weir.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.cache.internal.model.CacheStats;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A {@link CacheCodec} that has worked and then starts to fail. Wherever it does, the caller sees a miss. */
@Tag("redis")
class FailingCodecTest {

    record Token(String text) {}

    static class TokenCodec implements CacheCodec<Token> {
        final AtomicInteger decodesLeft = new AtomicInteger();
        volatile Supplier<Token> failure;

        @Override
        public Class<Token> type() {
            return Token.class;
        }

        @Override
        public byte[] encode(Token value) {
            return value.text().getBytes(UTF_8);
        }

        @Override
        public Token decode(byte[] bytes) {
            return decodesLeft.getAndDecrement() > 0 ? new Token(new String(bytes, UTF_8)) : failure.get();
        }
    }

    static class Tokens {
        @Cached(name = "tokens", key = "1", staleIfError = "1h")
        public Token find(Supplier<String> load) {
            return new Token(load.get());
        }

        @Cached(name = "tokens", key = "1")
        public CompletableFuture<Token> findAsync(String row) {
            return CompletableFuture.completedFuture(new Token(row));
        }

        @Cached(name = "tokens", each = "#ids")
        public Map<Integer, Token> findAll(List<Integer> ids) {
            return Map.of(1, new Token("new"));
        }
    }

    private static final TokenCodec CODEC = new TokenCodec();
    private static final ManualClock CLOCK = new ManualClock();
    private static Nodes nodes;

    private final Tokens tokens = nodes.get(0, Tokens.class);
    private final Cache<Token> cache = nodes.get(0, Caches.class).get("tokens", Token.class);
    private final CacheStats stats = nodes.stats(0, "tokens");

    @BeforeAll
    static void start() {
        nodes = new Nodes(
                App.on(TestRedis.single())
                        .with(Tokens.class)
                        .bean("codec", TokenCodec.class, CODEC)
                        .bean("weirClock", Clock.class, CLOCK),
                2);
    }

    @AfterAll
    static void stop() {
        nodes.close();
    }

    @BeforeEach
    void reset() {
        CODEC.decodesLeft.set(Integer.MAX_VALUE);
        CODEC.failure = () -> sneakyThrow(new IllegalStateException("The key was rotated"));
        nodes.clear(TestRedis.single());
    }

    @SuppressWarnings("unchecked")
    private static <T extends Throwable> Token sneakyThrow(Throwable failure) throws T {
        throw (T) failure;
    }

    private void assertACountedMiss(Supplier<Token> read) {
        long misses = stats.misses.sum();
        long unreadable = stats.unreadable.sum();
        long hits = stats.localHits.sum() + stats.redisHits.sum();

        assertThat(read.get()).isEqualTo(new Token("new"));

        assertThat(stats.misses.sum()).isEqualTo(misses + 1);
        assertThat(stats.unreadable.sum()).isGreaterThan(unreadable);
        assertThat(stats.localHits.sum() + stats.redisHits.sum()).isEqualTo(hits);
    }

    static Stream<Named<BiFunction<Tokens, Cache<Token>, Token>>> readers() {
        return Stream.of(
                Named.of("plain", (tokens, cache) -> tokens.find(() -> "new")),
                Named.of("future", (tokens, cache) -> tokens.findAsync("new").join()),
                Named.of("each", (tokens, cache) -> tokens.findAll(List.of(1)).get(1)),
                Named.of("get", (tokens, cache) -> cache.get(1, () -> new Token("new"))),
                Named.of(
                        "getIfPresent", (tokens, cache) -> cache.getIfPresent(1).orElse(new Token("new"))));
    }

    @ParameterizedTest
    @MethodSource("readers")
    void aLocalCopyIsAMiss(BiFunction<Tokens, Cache<Token>, Token> reader) {
        tokens.find(() -> "old");
        CODEC.decodesLeft.set(0);

        assertACountedMiss(() -> reader.apply(tokens, cache));
    }

    @ParameterizedTest
    @MethodSource("readers")
    void aRedisEntryThatIsReadButCannotBeCopiedIsAMiss(BiFunction<Tokens, Cache<Token>, Token> reader) {
        nodes.get(1, Tokens.class).find(() -> "old");
        CODEC.decodesLeft.set(1);

        assertACountedMiss(() -> reader.apply(tokens, cache));
    }

    static Stream<Named<Supplier<Token>>> failures() {
        return Stream.of(
                Named.of("a checked exception, as Kotlin throws", () -> sneakyThrow(new IOException())),
                Named.of("a class that fails to load", () -> sneakyThrow(new NoClassDefFoundError())),
                Named.of("an error", () -> sneakyThrow(new AssertionError())),
                Named.of("null", () -> null));
    }

    @ParameterizedTest
    @MethodSource("failures")
    void everyWayOfFailingIsAMiss(Supplier<Token> failure) {
        tokens.find(() -> "old");
        CODEC.failure = failure;
        CODEC.decodesLeft.set(0);

        assertACountedMiss(() -> tokens.find(() -> "new"));
    }

    @Test
    void aWaiterWhoCannotCopyTheLeadersValueLoadsForItself() {
        Gate load = new Gate();
        Callers<Token> leader = Callers.start(() -> tokens.find(() -> {
            load.pass();
            return "leader's";
        }));
        load.awaitArrival();
        Callers<Token> waiter = Callers.start(() -> tokens.find(() -> "own")).blocked();
        CODEC.decodesLeft.set(1);

        load.open();

        assertThat(List.of(leader.result(), waiter.result())).containsExactly(new Token("leader's"), new Token("own"));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aStaleEntryThatCannotBeReadLeavesTheLoadsOwnError(int decodesLeft) {
        tokens.find(() -> "old");
        CLOCK.advance(Duration.ofMinutes(2));
        CODEC.decodesLeft.set(decodesLeft);
        RuntimeException databaseDown = new IllegalStateException("The database is down");

        assertThatThrownBy(() -> tokens.find(() -> {
                    throw databaseDown;
                }))
                .isSameAs(databaseDown);
    }
}
