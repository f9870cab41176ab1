package dev.weir.keyspace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import io.lettuce.core.ScriptOutputType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.dao.DataAccessException;

/** These tests fill and flush their servers, so they start their own. */
@Tag("redis")
@ParameterizedClass(name = "{0}")
@MethodSource("servers")
class ScanTest {

    private static App app;
    private static Keyspace keyspace;

    @Parameter
    TestRedis redis;

    static Stream<TestRedis> servers() {
        return Stream.of(false, true).map(cluster -> cluster ? TestRedis.startCluster(0) : TestRedis.start());
    }

    @BeforeParameterizedClassInvocation
    static void start(TestRedis redis) {
        app = App.on(redis).start();
        keyspace = app.get(Keyspace.class);
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        app.close();
    }

    @BeforeEach
    void empty() {
        redis.servers().forEach(server -> {
            server.commands().flushall();
            server.commands().configResetstat();
        });
    }

    @Test
    void aSparsePatternSurvivesEmptyPagesAndKeysIsNeverSent() {
        fill("hay", 100_000);
        List<String> needles = names("needle:", 12);
        needles.forEach(key -> redis.commands().set(key, "x"));

        assertThat(keyspace.withPageSize(500).scan("needle:*")).containsExactlyInAnyOrderElementsOf(needles);
        assertThat(calls("scan")).isGreaterThan(150);
        assertThat(calls("keys")).isZero();
        assertThat(redis.servers()).allMatch(server -> server.commands().dbsize() > 10_000);
    }

    @Test
    void aScanFetchesNoMoreThanIsAskedOfIt() {
        fill("key", 10_000);

        Stream<String> keys = keyspace.withPageSize(100).scan("*");
        assertThat(calls("scan")).isZero();
        assertThat(keys.limit(5).toList()).hasSize(5);
        assertThat(calls("scan")).isEqualTo(1);
    }

    @Test
    void keysThatStayAreReturnedOnceWhileOthersComeAndGo() {
        List<String> staying = fill("stay", 1000);
        fill("go", 20_000);
        List<String> seen = new ArrayList<>();

        for (Iterator<String> keys = keyspace.withPageSize(50).scan("stay*").iterator(); keys.hasNext(); ) {
            seen.add(keys.next());
            if (seen.size() == 200) {
                eachBatch("DEL", "go", 20_000);
            } else if (seen.size() == 500) {
                fill("come", 40_000);
            }
        }

        assertThat(seen.stream().sorted().toList())
                .isEqualTo(staying.stream().sorted().toList());
    }

    /** When a set shrinks to its compact form, the next page is the whole set again. */
    @Test
    void repeatsAreDroppedUnlessAskedFor() {
        Function<Keyspace, List<String>> scanWhileShrinking = scanner -> {
            redis.commands().del("set");
            redis.commands().sadd("set", names("", 2000).toArray(String[]::new));
            Iterator<String> members =
                    scanner.withPageSize(10).scanSet("set", "*").iterator();
            List<String> seen = new ArrayList<>(List.of(members.next()));
            redis.commands().del("set");
            redis.commands().sadd("set", seen.get(0));
            members.forEachRemaining(seen::add);
            return seen;
        };

        assertThat(scanWhileShrinking.apply(keyspace)).doesNotHaveDuplicates();
        List<String> withRepeats = scanWhileShrinking.apply(keyspace.withRepeats());
        assertThat(withRepeats).hasSize(new HashSet<>(withRepeats).size() + 1);
    }

    @Test
    void hashesSetsAndSortedSetsAreScannedInPages() {
        List<String> names = names("m", 3000);
        redis.commands().hset("hash", names.stream().collect(Collectors.toMap(name -> name, name -> name + "!")));
        redis.commands().sadd("set", names.toArray(String[]::new));
        redis.commands()
                .zadd(
                        "zset",
                        names.stream()
                                .flatMap(name -> Stream.<Object>of(1.5, name))
                                .toArray());
        Keyspace paged = keyspace.withPageSize(100);

        assertThat(paged.scanHash("hash", "m299?")).hasSize(10).contains(Map.entry("m2999", "m2999!"));
        assertThat(paged.scanSet("set", "*").collect(Collectors.toSet())).isEqualTo(Set.copyOf(names));
        assertThat(paged.scanSortedSet("zset", "m7")).containsExactly(Map.entry("m7", 1.5));
        assertThat(List.of(calls("hscan"), calls("sscan"), calls("zscan"))).allMatch(pages -> pages > 10);
    }

    @Test
    void aMissingKeyIsEmptyAndAnotherTypeIsAnError() {
        redis.commands().set("text", "x");

        assertThat(keyspace.scanHash("missing", "*")).isEmpty();
        assertThatExceptionOfType(DataAccessException.class)
                .isThrownBy(() -> keyspace.scanSet("text", "*").toList())
                .withStackTraceContaining("WRONGTYPE");
    }

    @Test
    void binaryNamesStayDistinctAndTextStaysText() {
        redis.commands().set("caf\u00e9", "x");
        redis.commands()
                .eval(
                        "redis.call('SET', KEYS[1] .. '\\254', 'x') return redis.call('SET', KEYS[1] .. '\\255', 'x')",
                        ScriptOutputType.STATUS,
                        "{b}");

        assertThat(keyspace.scan("*")).containsExactlyInAnyOrder("caf\u00e9", "{b}\\xfe", "{b}\\xff");
        assertThat(keyspace.scan("*\u00e9")).containsExactly("caf\u00e9");
        assertThat(keyspace.bigKeys("*", 10)).hasSize(3).allMatch(key -> key.length() == 1);
    }

    @Test
    void thePauseFollowsEmptyPagesToo() {
        fill("hay", 1000);
        long start = System.nanoTime();

        assertThat(keyspace.withPageSize(100).withPause(Duration.ofMillis(20)).scan("needle*"))
                .isEmpty();

        assertThat(calls("scan")).isGreaterThan(5);
        assertThat(Duration.ofNanos(System.nanoTime() - start))
                .isGreaterThanOrEqualTo(Duration.ofMillis(19 * (calls("scan") - 1)));
    }

    @Test
    void badOptionsAreRefusedAtOnce() {
        assertThatIllegalArgumentException().isThrownBy(() -> keyspace.scan("")).withMessageContaining("\"*\"");
        assertThatIllegalArgumentException().isThrownBy(() -> keyspace.withPageSize(0));
        assertThatIllegalArgumentException().isThrownBy(() -> keyspace.withPause(Duration.ofMillis(-1)));
        assertThatIllegalArgumentException().isThrownBy(() -> keyspace.bigKeys("*", 0));
    }

    /** Writes {@code count} keys, a multiple of 50, in 50 slots. */
    private List<String> fill(String stem, int count) {
        eachBatch("INCR", stem, count);
        return IntStream.range(0, 50)
                .boxed()
                .flatMap(tag -> names(stem + "{" + tag + "}", count / 50).stream())
                .toList();
    }

    private void eachBatch(String command, String stem, int count) {
        String script = "for i = 0, ARGV[2] - 1 do redis.call(ARGV[1], KEYS[1] .. i) end return 0";
        for (int tag = 0; tag < 50; tag++) {
            redis.commands()
                    .eval(
                            script,
                            ScriptOutputType.INTEGER,
                            new String[] {stem + "{" + tag + "}"},
                            command,
                            "" + count / 50);
        }
    }

    private static List<String> names(String stem, int count) {
        return IntStream.range(0, count).mapToObj(i -> stem + i).toList();
    }

    private long calls(String command) {
        String label = "cmdstat_" + command + ":calls=";
        return redis.servers().stream()
                .flatMap(server -> server.commands().info("commandstats").lines())
                .filter(line -> line.startsWith(label))
                .mapToLong(line -> Long.parseLong(line.substring(label.length(), line.indexOf(','))))
                .sum();
    }
}
