package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.cache.internal.codec.MixIns;
import dev.weir.cache.internal.codec.json.ValueCodecs;
import dev.weir.cache.internal.codec.node.TrustedClasses;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.Clock;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.support.StaticListableBeanFactory;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.core.ResolvableType;
import org.springframework.http.HttpStatus;

/** Pins what is in Redis. Nodes of different releases share it, so a change here needs a new format version. */
@Tag("redis")
class StoredFormatTest {

    record Product(
            long id,
            BigDecimal price,
            LocalDate since,
            Map<String, Integer> stock,
            Optional<String> note,
            Number rank) {}

    static class Shop {
        @Cached(
                name = "shop-products",
                key = "#id",
                ttl = "10m",
                staleIfError = "5m",
                tags = {"'shop:7'", "'a b'"})
        public Product find(long id, Runnable duringLoad) {
            duringLoad.run();
            return new Product(
                    id, new BigDecimal("9.50"), LocalDate.of(2024, 2, 29), Map.of("Oslo", 3), Optional.empty(), 7L);
        }

        @Cached
        public String name(int id) {
            return "Ann";
        }
    }

    private static final String PRODUCT_SHAPE = "0535b5d55ac1bbac";
    private static final String STRING_SHAPE = "bcbf33c3657d1f93";

    private static App.Builder shop(TestRedis redis) {
        return App.on(redis)
                .with(Shop.class)
                .bean("weirClock", Clock.class, new ManualClock())
                .properties("weir.defaults.cache.jitter=0", "weir.caches.shop-products.scope='acme'");
    }

    @ParameterizedTest
    @MethodSource("dev.weir.testing.TestRedis#both")
    void keysAndEntries(TestRedis redis) {
        try (App app = shop(redis).start()) {
            String base = app.prefix() + ":c:";
            String slot = redis.isCluster() ? "{43}" : "";
            String key = base + "shopproducts:acme|42" + slot;
            List<String> versionKeys = List.of(":all", ":scope:acme", ":tag:acme|a%20b", ":tag:acme|shop:7").stream()
                    .map(name -> base + name + slot)
                    .toList();

            app.get(Shop.class).find(42, () -> {
                assertThat(redis.keys(base + "*")).hasSize(5).contains(key).containsAll(versionKeys);
                assertThat(redis.getBytes(key))
                        .matches("2  [0-9a-f]{16}0{16}[0-9a-f]{64} " + PRODUCT_SHAPE + "[0-9a-f]{16} \\d{13}\n");
            });

            String versions = String.join(
                    "",
                    versionKeys.stream()
                            .map(version -> redis.commands().hget(version, "shopproducts"))
                            .toList());
            assertThat(versions).matches("[0-9a-f]{64}");
            assertThat(redis.commands().hget(versionKeys.get(0), "#epoch")).matches("0{16}[0-9a-f]{16}");
            String json =
                    "{\"id\":42,\"price\":9.50,\"since\":\"2024-02-29\",\"stock\":[[\"Oslo\",3]],\"note\":[],\"rank\":[1,7]}";
            assertThat(redis.getBytes(key))
                    .startsWith("2\n" + bytes("44 0535b5d55ac1"))
                    .endsWith(
                            bytes("01a3185c5000 00000927c0 %06x 000c".formatted(json.length())) + "a%20b shop:7" + json)
                    .hasSize(2 + 27 + 14 + json.length());
            assertThat(redis.commands().pttl(key)).isBetween(800_000L, 900_000L);
        }
    }

    static class Parent {
        static final Parent NONE = new Parent();
        final List<Object> children = new ArrayList<>();
    }

    record Child(Parent parent, long id) {}

    private static final String GRAPH = """
            @[0,["class dev.weir.cache.StoredFormatTest$Parent 9050568e",1],["list",2,3,4,5,6],\
            ["class dev.weir.cache.StoredFormatTest$Child e9898fe8",0,["java.lang.Long",7]],\
            ["constant dev.weir.cache.StoredFormatTest$Parent d41d8cd9","Parent.NONE","2"],\
            ["read-only-map","day",["java.time.DayOfWeek","MONDAY"]],["optional",true],\
            ["serial java.util.TreeSet d41d8cd9",["[B","rO0ABXNyABFqYXZhLnV0aWwuVHJlZVNldN2YUJOV7YdbAwAAeHBwdwQA\
            AAABc3IANmRldi53ZWlyLmNhY2hlLmludGVybmFsLmNvZGVjLm5vZGUuU2VyaWFsaXplZE5vZGUkUGFydAAAAAAAAAAAAgABSQAF\
            aW5kZXh4cAAAAAF4"],["java.lang.Integer",1]]]""";

    @Test
    void aSpringCachesEntryIsAGraphUnderItsExactName() {
        TestRedis redis = TestRedis.single();
        Parent parent = new Parent();
        parent.children.addAll(List.of(
                new Child(parent, 7),
                Parent.NONE,
                Map.of("day", DayOfWeek.MONDAY),
                Optional.of(true),
                new TreeSet<>(Set.of(1))));
        try (App app = shop(redis).properties("weir.spring-cache.enabled=true").start()) {
            app.get(WeirCacheManager.class).getCache("Shop:parents#1").put(new SimpleKey("a", 7), parent);

            EntryString entry = EntryString.at(redis, app.prefix() + ":c:@Shop%3aparents%231:[a,7]");
            assertThat(entry.mark()).matches("\\d{16}:put:\\d{16}");
            assertThat(entry.body()).startsWith(bytes("41 667f05ac2f3c"));
            assertThat(entry.value()).isEqualTo(GRAPH);
        }
    }

    /** These types are stored through stand-ins, whose classes and fields are part of the shape. */
    @ParameterizedTest
    @CsvSource({
        "org.springframework.data.domain.Page, f62fb83b02bc162a",
        "org.springframework.data.domain.Slice, f1b22cd6da6131a3",
        "org.springframework.data.domain.Pageable, 1aa2c5dfda9f9e88",
        "org.springframework.data.domain.Sort, ee5024807f9dbe98",
        "org.springframework.http.ResponseEntity, 184a3a5e7b63549f",
        "org.springframework.http.HttpHeaders, c8664ba6e0891512",
        "java.util.Collection, d1bdd0093b6c2d2b",
        "java.util.Date, e8c0cce7f78ed751",
        "java.util.OptionalInt, b17f201a9adae820",
        "java.util.OptionalLong, f4ef84b0f3df6f65",
        "java.util.OptionalDouble, 11c15c35afcede5c"
    })
    void shapes(Class<?> type, String shape) {
        ResolvableType declared = type.getTypeParameters().length == 0
                ? ResolvableType.forClass(type)
                : ResolvableType.forClassWithGenerics(type, String.class);

        assertThat(new ValueCodecs(
                                List.of(),
                                new TrustedClasses(getClass().getClassLoader(), List.of()),
                                new MixIns(new StaticListableBeanFactory()))
                        .of(declared)
                        .shape())
                .isEqualTo(shape);
    }

    /** Boot 3.5 and Boot 4 share the shape of a response, although each has statuses that the other lacks. */
    @Test
    void aStatusThatThisNodeLacksIsAMiss() {
        TestRedis redis = TestRedis.single();
        try (App app =
                shop(redis).properties("weir.caches.statuses.local-ttl=0").start()) {
            Cache<HttpStatus> statuses = app.get(Caches.class).get("statuses", HttpStatus.class);
            statuses.put(1, HttpStatus.GONE);
            assertThat(statuses.get(1, () -> HttpStatus.OK)).isEqualTo(HttpStatus.GONE);
            String key = app.prefix() + ":c:statuses:1";
            EntryString entry = EntryString.at(redis, key);
            entry.withValue(entry.value().replace("GONE", "ELSEWHERE")).store(redis, key);

            assertThat(statuses.get(1, () -> HttpStatus.OK)).isEqualTo(HttpStatus.OK);
        }
    }

    @Test
    void anEntryOfFormat1AndItsNodesMessageAreUnderstood() {
        TestRedis redis = TestRedis.single();
        try (App app = shop(redis).start()) {
            String base = app.prefix() + ":c:";
            redis.commands().hset(base + ":all", "shopname", "00000000000000ab");
            redis.commands()
                    .hset(base + "shopname:1", STRING_SHAPE, "1 1800000000000 1800000060000 00000000000000ab \n\"Bo\"");
            assertThat(app.get(Shop.class).name(1)).isEqualTo("Bo");

            redis.commands().hdel(base + ":all", "shopname");
            redis.commands().publish(base + ":invalidations", "another-node\n" + base + ":all\tshopname");

            TestRedis.until(() -> app.get(Shop.class).name(1).equals("Ann"));
        }
    }

    /** The second has the digest of a put, and is compressed. */
    @ParameterizedTest
    @CsvSource({
        "40 bcbf33c3657d f1d7dda46116 01a3185c5000 000000ea60 000004 22426f22",
        "43 bcbf33c3657d 2baf46e7edbf 01a3185c5000 0000000000 000010 00000004 789c5372ca570200025200f6"
    })
    void anEntryOfFormat2IsUnderstood(String record) {
        TestRedis redis = TestRedis.single();
        try (App app = shop(redis).start()) {
            redis.commands().hset(app.prefix() + ":c::all", "shopname", "00000000000000ab");
            redis.setBytes(app.prefix() + ":c:shopname:1", "2\n" + bytes(record));

            assertThat(app.get(Shop.class).name(1)).isEqualTo("Bo");
        }
    }

    @Test
    void anInvalidationLeavesAMarkAndALargeValueIsCompressed() {
        TestRedis redis = TestRedis.single();
        try (App app = shop(redis).start()) {
            Cache<String> texts = app.get(Caches.class).get("texts", String.class);
            String key = app.prefix() + ":c:texts:1";
            String text = "and again ".repeat(2_000);

            texts.get(1, () -> text);
            assertThat(redis.commands().strlen(key)).isLessThan(400);
            assertThat(EntryString.at(redis, key).value()).isEqualTo('"' + text + '"');

            texts.invalidate(1);
            texts.invalidateAll();
            assertThat(redis.getBytes(key)).matches("2 \\d{16}   0\n");
            assertThat(redis.commands().pttl(key)).isBetween(1L, 10_000L);
            assertThat(redis.commands().hget(app.prefix() + ":c::all", "!texts"))
                    .matches("\\d{16}");
        }
    }

    private static String bytes(String hex) {
        return new String(HexFormat.of().parseHex(hex.replace(" ", "")), StandardCharsets.ISO_8859_1);
    }
}
