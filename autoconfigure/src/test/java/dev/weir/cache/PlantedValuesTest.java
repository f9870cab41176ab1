package dev.weir.cache;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.example.outside.Canaries;
import com.example.outside.Parcel;
import com.example.outside.Trap;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.model.CacheStats;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.math.BigInteger;
import java.util.AbstractMap;
import java.util.Base64;
import java.util.BitSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.util.DigestUtils;
import org.springframework.util.SerializationUtils;

/** Whoever can write to Redis can cause a miss, but can neither choose a class nor make a node run out of anything. */
@Tag("redis")
@ExtendWith(OutputCaptureExtension.class)
class PlantedValuesTest {
    private static final String TRAP = "com.example.outside.Trap";
    private static final String PAIR = id("class", kotlin.Pair.class, "first:A second:B");
    private static final AtomicInteger IDS = new AtomicInteger();

    static class Values {
        @Cached(name = "values", key = "#id", localTtl = "0")
        public Object find(int id, Object loaded) {
            return loaded;
        }

        @Cached(name = "texts", key = "#id", localTtl = "0")
        public String text(int id, String loaded) {
            return loaded;
        }

        @Cached(name = "tallies", key = "#id", localTtl = "0")
        public Tally tally(int id, Tally loaded) {
            return loaded;
        }
    }

    record Point(int x, int y) {}

    record Tally(Set<Point> points, Map<Point, Integer> counts, List<BigInteger> sums) {}

    /** No declared type names these two, but their package is the application's. */
    record Holder(Canaries.OfField field) {}

    interface View {
        default void show(Canaries.OfParameter parameter) {}
    }

    private static App.Builder application;
    private static App app;

    @BeforeAll
    static void start() {
        application = App.on(TestRedis.single()).with(Values.class);
        app = application.start();
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    private static void assertACountedMissAndARepair(Object stored, UnaryOperator<String> damage) {
        assertACountedMissAndARepair("values", app.get(Values.class)::find, stored, "loaded", damage);
    }

    private static <T> void assertACountedMissAndARepair(
            String cache, BiFunction<Integer, T, T> method, T stored, T loaded, UnaryOperator<String> damage) {
        int id = IDS.incrementAndGet();
        assertThat(method.apply(id, stored)).isSameAs(stored);
        plant(cache, id, damage);
        CacheStats stats = app.get(CacheRegistry.class).find(cache).stats();
        long unreadable = stats.unreadable.sum();

        // Not compared by AssertJ, which would print a planted value.
        assertThat(loaded.equals(method.apply(id, loaded))).as("a miss").isTrue();
        assertThat(method.apply(id, null)).isEqualTo(loaded);
        assertThat(stats.unreadable.sum()).isGreaterThan(unreadable);
    }

    private static void plant(String cache, int id, UnaryOperator<String> damage) {
        String key = app.prefix() + ":c:" + cache + ":" + id;
        EntryString entry = EntryString.at(TestRedis.single(), key);
        entry.withValue(damage.apply(entry.value())).store(TestRedis.single(), key);
    }

    /** Returns the quoted id of a class with these fields. */
    private static String id(String kind, Class<?> type, String fields) {
        return "\"%s %s %.8s\""
                .formatted(kind, type.getName(), DigestUtils.md5DigestAsHex(fields.getBytes(ISO_8859_1)));
    }

    private static UnaryOperator<String> renaming(Class<?> from, Class<?> to) {
        return inSerializedBytes(bytes -> bytes.replace(
                (char) from.getName().length() + from.getName(),
                (char) to.getName().length() + to.getName()));
    }

    private static void assertNeverInitialised(Class<?> canary) {
        assertThat(Canaries.INITIALISED).doesNotContain(canary);
    }

    /** Changes the Java serialization inside a stored value, in which each byte stands as one character. */
    private static UnaryOperator<String> inSerializedBytes(UnaryOperator<String> damage) {
        return json -> Pattern.compile("rO0[^\"]+")
                .matcher(json)
                .replaceFirst(found -> Base64.getEncoder()
                        .encodeToString(
                                damage.apply(new String(Base64.getDecoder().decode(found.group()), ISO_8859_1))
                                        .getBytes(ISO_8859_1)));
    }

    @Test
    @SuppressWarnings("JdkObsolete")
    void aPlantedClassIsNeverInitialised() {
        for (String kind : List.of("class", "constant", "serial", "projection")) {
            assertACountedMissAndARepair("", json -> "@[0,[\"" + kind + " " + TRAP + " 00000000\",\"Trap.INSTANCE\"]]");
        }
        assertACountedMissAndARepair("", json -> "@[[\"" + TRAP + "\",\"x\"]]");
        assertACountedMissAndARepair("", json -> "@[0,[\"type\",\"" + TRAP + "\"]]");
        assertACountedMissAndARepair(
                new LinkedList<>(),
                inSerializedBytes(
                        bytes -> bytes.replace((char) 20 + "java.util.LinkedList", (char) TRAP.length() + TRAP)));

        assertThat(System.getProperty(Trap.PROPERTY)).isNull();
    }

    @Test
    void namingAnArrayTrustsNotItsElements() {
        String planted = "@[0,[" + id("class", Canaries.OfArray[].class, "") + ",1],["
                + id("class", Canaries.OfArray.class, "") + "]]";
        assertACountedMissAndARepair("texts", app.get(Values.class)::text, "", "loaded", json -> planted);

        assertNeverInitialised(Canaries.OfArray.class);
    }

    @Test
    void namingAnApplicationsClassTrustsNotItsFields() {
        String holder = id("class", Holder.class, "field:" + Canaries.OfField.class.getName());
        assertACountedMissAndARepair(
                "", json -> "@[0,[" + holder + ",1],[" + id("class", Canaries.OfField.class, "") + "]]");

        assertNeverInitialised(Canaries.OfField.class);
    }

    @Test
    void serializedBytesReachNoOtherClassOfTheirOwnersPackage() {
        assertACountedMissAndARepair(new Canaries.Owner(), renaming(Canaries.Owner.class, Canaries.OfPackage.class));

        assertNeverInitialised(Canaries.OfPackage.class);
    }

    @Test
    void serializedBytesGiveNoInstanceOfTheirOwnersSuperclass() {
        app.get(Caches.class).get("heirs", Canaries.Heir.class);
        assertACountedMissAndARepair(
                new Canaries.Owner(),
                json -> renaming(Canaries.Owner.class, Canaries.Base.class)
                        .apply(json.replace(Canaries.Owner.class.getName(), Canaries.Heir.class.getName())));
    }

    @Test
    void aDeclaredClassStandsNotForItsSiblings() {
        app.get(Caches.class).get("heirs", Canaries.Heir.class);
        assertACountedMissAndARepair("", json -> "@[0,[" + id("class", Canaries.OfSibling.class, "") + "]]");

        assertNeverInitialised(Canaries.OfSibling.class);
    }

    @Test
    void storingAClassAsAValueTrustsOnlyItsName() {
        Values values = app.get(Values.class);
        values.find(-5, Canaries.OfName.class);
        assertThat(values.find(-5, "loaded")).isEqualTo(Canaries.OfName.class);
        assertACountedMissAndARepair("", json -> "@[0,[" + id("class", Canaries.OfName.class, "") + "]]");

        assertNeverInitialised(Canaries.OfName.class);
    }

    /** The JDK's proxy initialises the types of its methods' parameters. */
    @Test
    void onlyADeclaredOrStoredInterfaceGetsAProxy() {
        assertACountedMissAndARepair("", json -> "@[0,[" + id("projection", View.class, "") + "]]");

        assertNeverInitialised(Canaries.OfParameter.class);
    }

    @Test
    void anotherPackageIsAMissWithOneWarningUntilItIsTrusted(CapturedOutput log) {
        app.get(Values.class).find(-1, new Parcel("stored"));
        app.get(Values.class).find(-2, new Parcel("stored"));
        app.get(Values.class).find(-3, new Parcel("stored"));
        app.get(Values.class).find(-4, new Parcel("stored"));
        try (App wary = application.start();
                App owning = application
                        .customize(context -> AutoConfigurationPackages.register(context, "com.example"))
                        .start();
                App trusting = application
                        .properties("weir.trusted-packages= org.other , com.example.*")
                        .start()) {
            assertThat(List.of(
                            wary.get(Values.class).find(-1, "loaded"),
                            wary.get(Values.class).find(-2, "loaded")))
                    .containsOnly("loaded");
            assertThat(owning.get(Values.class).find(-4, "loaded")).isEqualTo(new Parcel("stored"));
            assertThat(trusting.get(Values.class).find(-3, "loaded")).isEqualTo(new Parcel("stored"));
            assertThat(log.getAll())
                    .containsOnlyOnce("names the class com.example.outside.Parcel")
                    .contains("weir.trusted-packages");
        }
    }

    static Stream<Named<String>> corrupt() {
        return Stream.of(
                Named.of("nothing", ""),
                Named.of("cut short", "@[0,[\"list\",1"),
                Named.of("a reference past the end", "@[0,[\"list\",7]]"),
                Named.of("a negative reference", "@[0,[\"list\",-1]]"),
                Named.of("a map with a key alone", "@[0,[\"map\",\"a\"]]"),
                Named.of("a set that holds itself", "@[0,[\"set\",0,1],[\"set\",0]]"),
                Named.of("brackets without end", "@" + "[".repeat(500_000)),
                Named.of("a deep chain", chain("list", 50_000, 1)),
                Named.of("sets that take years to hash", chain("set", 200, 2)),
                Named.of("the same behind a cycle", ring(60)),
                Named.of("the same with the set outside the cycle", ring(60).replace("d41d8cd9\",0]", "d41d8cd9\",1]")),
                Named.of("the same with pairs", ring(60).replace("\"list\"", PAIR)),
                Named.of(
                        "a list that hashes much, and then itself",
                        doubling("null").replace("\"list\",2", "\"list\",2,1")),
                Named.of(
                        "a long number that is hashed often",
                        doubling("[\"java.math.BigInteger\"," + "9".repeat(99_999) + "]")),
                Named.of(
                        "serialized bytes that give more bytes",
                        "@[0,[\"serial java.util.TreeSet d41d8cd9\",[\"[B\",\""
                                + Base64.getEncoder().encodeToString(SerializationUtils.serialize(new byte[1]))
                                + "\"]]]"),
                Named.of("members with one hash code", colliding(16_000)),
                Named.of("a huge number", "@[[\"java.math.BigInteger\"," + "9".repeat(900_000) + "]]"),
                Named.of("past max-value-size", "@[\"" + "x".repeat(2 << 20) + "\"]"));
    }

    /** A set holds lists that each hold the next twice, and an array closes the cycle. */
    private static String ring(int lists) {
        return IntStream.rangeClosed(1, lists)
                .mapToObj(i -> (i == 1 ? "[\"list\"," : "[1,") + (i + 1) + "," + (i + 1) + "]")
                .collect(Collectors.joining(",", "@[0,[\"set\",1],", ",[\"class [Ljava.lang.Object; d41d8cd9\",0]]"));
    }

    /** A set holds lists that each hold the next twice, just few enough to be hashed once. */
    private static String doubling(String lastPart) {
        return IntStream.range(3, 25)
                .mapToObj(next -> "[1," + next + "," + next + "]")
                .collect(Collectors.joining(",", "@[0,[\"set\",1],[\"list\",2],", ",[1," + lastPart + "]]"));
    }

    private static String colliding(int members) {
        String set = IntStream.rangeClosed(1, members)
                .mapToObj(String::valueOf)
                .collect(Collectors.joining(",", "@[0,[\"set\",", "],"));
        return IntStream.range(0, members)
                .mapToObj(i -> (i == 0 ? "[\"list\",\"" : "[1,\"")
                        + Integer.toBinaryString(i | 1 << 14).replace("0", "Aa").replace("1", "BB") + "\"]")
                .collect(Collectors.joining(",", set, "]"));
    }

    /** Each container holds the next few. */
    private static String chain(String kind, int length, int width) {
        StringBuilder json = new StringBuilder("@[0");
        for (int i = 0; i < length; i++) {
            json.append(i == 0 ? ",[\"" + kind + "\"" : ",[0");
            for (int next = i + 1; next <= Math.min(i + width, length - 1); next++) {
                json.append(',').append(next);
            }
            json.append(']');
        }
        return json.append(']').toString();
    }

    @ParameterizedTest
    @MethodSource("corrupt")
    void aCorruptOrOversizedValueIsAMiss(String planted) {
        assertACountedMissAndARepair("", json -> planted);
    }

    @Test
    void serializedBytesCannotHideThatTheyHoldAPartTwice() {
        Point twice = new Point(1, 2);
        assertACountedMissAndARepair(new AbstractMap.SimpleEntry<>(twice, twice), json -> {
            String entry = json.substring("@[0,".length(), json.indexOf(",1],"));
            return IntStream.rangeClosed(2, 60)
                    .mapToObj(next -> entry + "," + next + "]")
                    .collect(Collectors.joining(",", "@[0,[\"set\",1],", ",[\"list\"]]"));
        });
    }

    static Stream<Named<String>> costly() {
        List<String> colliding = IntStream.range(0, 30_000)
                .mapToObj(x -> "{\"x\":" + x + ",\"y\":" + -31 * x + "}")
                .toList();
        String tally = "{\"points\":[%s],\"counts\":[%s],\"sums\":[%s]}";
        return Stream.of(
                Named.of("members with one hash code", tally.formatted(String.join(",", colliding), "", "")),
                Named.of(
                        "keys with one hash code",
                        tally.formatted("", "[" + String.join(",1],[", colliding) + ",1]", "")),
                Named.of("short numbers of many digits", tally.formatted("", "", "1e99999,".repeat(100) + "1")));
    }

    @ParameterizedTest
    @MethodSource("costly")
    void aDeclaredTypesJsonThatWouldCostTooMuchIsAMiss(String planted) {
        Tally empty = new Tally(Set.of(), Map.of(), List.of());
        assertACountedMissAndARepair("tallies", app.get(Values.class)::tally, empty, empty, json -> planted);
    }

    @Test
    void anArrayLengthIsCheckedBeforeMemoryIsTaken() {
        assertACountedMissAndARepair(BitSet.valueOf(new long[] {1}), inSerializedBytes(bytes -> {
            assertThat(bytes).contains("xp\0\0\0\1");
            return bytes.replace("xp\0\0\0\1", "xp\177\377\377\0");
        }));
    }
}
