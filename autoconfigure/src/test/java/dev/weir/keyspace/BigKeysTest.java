package dev.weir.keyspace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weir.keyspace.internal.RedisKeyspace;
import dev.weir.keyspace.internal.Survey;
import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import io.lettuce.core.cluster.api.sync.RedisClusterCommands;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@Tag("redis")
class BigKeysTest {

    private static final int KEYS = 306;

    @ParameterizedTest
    @MethodSource("dev.weir.testing.TestRedis#both")
    void theLargestKeysComeFirstWithTypeLengthAndBytes(TestRedis redis) {
        try (App app = App.on(redis).start()) {
            String prefix = fill(redis, app.prefix());
            List<ScanProgress> progress = new ArrayList<>();

            List<BigKey> biggest = app.get(Keyspace.class).withPageSize(100).bigKeys(prefix + "*", 6, progress::add);

            assertThat(biggest)
                    .isSortedAccordingTo(Comparator.comparingLong(BigKey::bytes).reversed())
                    .allMatch(key -> key.bytes() == redis.commands().memoryUsage(key.key()))
                    .extracting(BigKey::key, BigKey::type, BigKey::length)
                    .containsExactlyInAnyOrder(
                            tuple(prefix + "string", "string", 50_000L),
                            tuple(prefix + "list", "list", 900L),
                            tuple(prefix + "set", "set", 900L),
                            tuple(prefix + "zset", "zset", 900L),
                            tuple(prefix + "hash", "hash", 900L),
                            tuple(prefix + "stream", "stream", 2L));
            assertThat(progress)
                    .hasSizeGreaterThan(2)
                    .extracting(ScanProgress::keys)
                    .isSorted();
            ScanProgress last = progress.get(progress.size() - 1);
            assertThat(last.pages()).isEqualTo(progress.size());
            assertThat(last.keys()).isGreaterThanOrEqualTo(KEYS);
            assertThat(last.bytes())
                    .isGreaterThan(biggest.stream().mapToLong(BigKey::bytes).sum());
        }
    }

    @Test
    void findsTheSameBiggestKeysAsRedisCli() throws IOException {
        Optional<Path> cli = findCli();
        assumeTrue(cli.isPresent(), "There is no redis-cli on PATH or beside -Dtest.redis");
        try (TestRedis redis = TestRedis.start();
                App app = App.on(redis).start()) {
            fill(redis, "k");
            Process process = new ProcessBuilder(
                            cli.get().toString(),
                            "-h",
                            "127.0.0.1",
                            "-p",
                            "" + redis.server().port(),
                            "--bigkeys")
                    .redirectErrorStream(true)
                    .start();
            List<String> theirs = Pattern.compile("(?m)^Biggest +(\\w+) found [\"']+(.+?)[\"']+ has (\\d+)")
                    .matcher(new String(process.getInputStream().readAllBytes(), UTF_8))
                    .results()
                    .map(found -> found.group(1) + " " + found.group(2) + " " + found.group(3))
                    .toList();

            assertThat(app.get(Keyspace.class).bigKeys("*", 6))
                    .extracting(key -> key.type() + " " + key.key() + " " + key.length())
                    .containsExactlyInAnyOrderElementsOf(theirs);
        }
    }

    @Test
    void keysThatVanishOrChangeTypeDuringTheReportDoNotFailIt() {
        try (TestRedis redis = TestRedis.start();
                App app = App.on(redis).start()) {
            redis.commands().set("steady", "x".repeat(1000));
            CompletableFuture<Void> churn = CompletableFuture.runAsync(
                    () -> IntStream.range(0, 400).forEach(i -> {
                        redis.commands().rpush("restless", "x");
                        redis.commands().set("restless", "x");
                        redis.commands().del("restless");
                    }),
                    task -> new Thread(task).start());

            do {
                assertThat(app.get(Keyspace.class).bigKeys("*", 5))
                        .allMatch(key -> !key.type().equals("none"))
                        .first()
                        .extracting(BigKey::key)
                        .isEqualTo("steady");
            } while (!churn.isDone());
            churn.join();
        }
    }

    @Test
    void anExceptionFromTheProgressCallbackEndsTheScan() {
        try (App app = App.on(TestRedis.single()).start()) {
            assertThatIllegalStateException()
                    .isThrownBy(() -> app.get(Keyspace.class).bigKeys("*", 1, progress -> {
                        throw new IllegalStateException("stopped at page " + progress.pages());
                    }))
                    .withMessage("stopped at page 1");
        }
    }

    @Test
    void aSurveyShowsEachKeyAndKeepsWhatItHasWhenRedisFreezes() {
        try (TestRedis redis = TestRedis.start();
                Relay relay = Relay.to(redis);
                App app = App.on(relay)
                        .properties("spring.data.redis.timeout=10m")
                        .start()) {
            redis.commands().del(app.prefix() + ":{nodes}:seen");
            fill(redis, "k");
            RedisKeyspace keyspace = app.get(RedisKeyspace.class).withPageSize(50);
            List<BigKey> seen = new ArrayList<>();

            Survey whole = keyspace.survey(List.of("*"), 3, Duration.ofMinutes(1), seen::add);

            assertThat(whole.complete()).isTrue();
            assertThat(whole.largest()).isEqualTo(keyspace.bigKeys("*", 3));
            assertThat(whole.keys()).isEqualTo(KEYS).isEqualTo(seen.size());
            assertThat(whole.bytes())
                    .isEqualTo(seen.stream().mapToLong(BigKey::bytes).sum());

            Survey cut = keyspace.survey(List.of("*"), 3, Duration.ofSeconds(1), key -> relay.freeze());

            assertThat(cut.complete()).isFalse();
            assertThat(cut.keys()).isLessThan(KEYS);
        }
    }

    /** One large key of each type, among small ones. */
    private static String fill(TestRedis server, String stem) {
        String prefix = stem + ":";
        RedisClusterCommands<String, String> redis = server.commands();
        List<String> names =
                IntStream.range(1000, 1900).mapToObj(i -> "element" + i).toList();
        redis.set(prefix + "string", "x".repeat(50_000));
        redis.rpush(prefix + "list", names.toArray(String[]::new));
        redis.sadd(prefix + "set", names.toArray(String[]::new));
        redis.zadd(
                prefix + "zset",
                names.stream().flatMap(name -> Stream.<Object>of(1.0, name)).toArray());
        redis.hset(prefix + "hash", names.stream().collect(Collectors.toMap(name -> name, name -> name)));
        redis.xadd(prefix + "stream", Map.of("body", "x".repeat(20_000)));
        redis.xadd(prefix + "stream", Map.of("body", "x".repeat(20_000)));
        for (int i = 0; i < 100; i++) {
            redis.set(prefix + "small-string" + i, "x".repeat(i + 1));
            redis.rpush(prefix + "small-list" + i, "x");
            redis.hset(prefix + "small-hash" + i, "x", "y");
        }
        return prefix;
    }

    private static Optional<Path> findCli() {
        Stream<Path> besideServer = Optional.ofNullable(System.getProperty("test.redis"))
                .map(server -> Path.of(server).toAbsolutePath().getParent())
                .stream();
        Stream<Path> onPath = Pattern.compile(File.pathSeparator)
                .splitAsStream(System.getenv("PATH"))
                .map(Path::of);
        return Stream.concat(besideServer, onPath)
                .flatMap(folder -> Stream.of(folder.resolve("redis-cli"), folder.resolve("valkey-cli")))
                .filter(Files::isExecutable)
                .findFirst();
    }
}
