package dev.weir.cache.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import dev.weir.cache.CacheCodec;
import dev.weir.cache.internal.codec.json.ValueCodecs;
import dev.weir.cache.internal.codec.node.TrustedClasses;
import java.io.InputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.sql.Timestamp;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.Year;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Date;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.support.StaticListableBeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Slice;
import org.springframework.data.domain.SliceImpl;
import org.springframework.data.domain.Sort;
import org.springframework.util.LinkedCaseInsensitiveMap;

class ValueCodecTest {

    record Point(int x, int y) {}

    record Box<T>(T content) {}

    record Frozen(List<Point> points, Set<String> names, Map<String, Integer> counts) {
        Frozen {
            points = List.copyOf(points);
            names = Set.copyOf(names);
            counts = Map.copyOf(counts);
        }
    }

    record Tree(String name, List<Tree> children) {}

    record Growing(String text) {
        Growing {
            text = text + "!";
        }
    }

    sealed interface Outcome<T> {}

    record Ok<V>(V value) implements Outcome<V> {}

    sealed interface Failed<E> extends Outcome<E> {}

    record Partly<P>(P part, String why) implements Failed<P> {}

    enum Never implements Outcome<Long> {
        EVER {
            @Override
            public String toString() {
                return "not its name";
            }
        }
    }

    @JsonSubTypes(@JsonSubTypes.Type(Card.class))
    interface Payment {}

    record Card(String number) implements Payment {}

    static class Identified<I> {
        I id;
    }

    static class Account extends Identified<Long> {
        @JsonIgnore
        String password = "initial";

        List<String> roles = new ArrayList<>();
        Account manager;
        transient List<String> events = new ArrayList<>();
    }

    static class Admin extends Account {}

    static final class Money {
        final BigDecimal amount;

        Money(String text, int scale) {
            amount = new BigDecimal(text).setScale(scale);
        }
    }

    static class PatternCodec implements CacheCodec<Pattern> {
        @Override
        public Class<Pattern> type() {
            return Pattern.class;
        }

        @Override
        public byte[] encode(Pattern value) {
            return value.pattern().getBytes(UTF_8);
        }

        @Override
        public Pattern decode(byte[] bytes) {
            return Pattern.compile(new String(bytes, UTF_8));
        }
    }

    private static final Sort SORT =
            Sort.by(Sort.Order.desc("name").ignoreCase().nullsLast(), Sort.Order.asc("id"));

    private final ValueCodecs codecs = node();

    static ValueCodecs node(CacheCodec<?>... plugged) {
        return new ValueCodecs(
                List.of(plugged),
                new TrustedClasses(
                        ValueCodecTest.class.getClassLoader(), List.of(ValueCodecTest.class.getPackageName())),
                new MixIns(new StaticListableBeanFactory()));
    }

    private Snapshot<Object> stored(Object value) {
        return codecs.of(type(value.getClass())).encode(value, 1 << 20).readBack();
    }

    static ResolvableType type(Class<?> raw, Object... generics) {
        return generics.length == 0
                ? ResolvableType.forClass(raw)
                : ResolvableType.forClassWithGenerics(
                        raw,
                        Stream.of(generics)
                                .map(generic ->
                                        generic instanceof Class<?> plain ? type(plain) : (ResolvableType) generic)
                                .toArray(ResolvableType[]::new));
    }

    private static Account account() {
        Account account = new Account();
        account.id = 7L;
        account.password = "secret";
        account.roles.add("user");
        return account;
    }

    /** Written by one node's codec and read by another's. */
    private Object hit(ResolvableType type, Object value) {
        ValueCodec<Object> other = node().of(type);
        assertThat(other.shape()).isEqualTo(codecs.of(type).shape());
        return other.decode(codecs.of(type).encode(value, 1 << 20).bytes(), 0).copy();
    }

    static Stream<Object> plainValues() {
        return Stream.of(
                7,
                Long.MIN_VALUE,
                (short) 7,
                (byte) -7,
                0.1f,
                -0.0,
                Double.NaN,
                Float.NEGATIVE_INFINITY,
                Double.MIN_VALUE,
                'x',
                true,
                "",
                "line\n\"quoted\" \0 é \uD83D\uDE00",
                "lone \uD800 surrogate",
                new BigDecimal("1.500"),
                new BigDecimal("1E+3"),
                new BigDecimal("10"),
                BigInteger.TEN.pow(2000),
                new UUID(1, 2),
                URI.create("https://example.com/a?b"),
                Locale.CANADA_FRENCH,
                DayOfWeek.MONDAY,
                Instant.ofEpochSecond(1, 1),
                Duration.ofNanos(-1),
                LocalDate.of(2024, 2, 29),
                Year.of(5),
                OffsetDateTime.parse("2024-01-01T10:00+05:45"),
                ZonedDateTime.parse("2024-10-27T02:30+01:00[Europe/Berlin]"),
                Date.from(Instant.ofEpochMilli(5)),
                Timestamp.from(Instant.ofEpochSecond(5, 123_456_789)),
                new byte[] {0, -1},
                new int[] {1, 2},
                new String[][] {{"a", null}, {}},
                OptionalLong.of(7),
                new Point(1, 2),
                new Tree("root", List.of(new Tree("leaf", List.of()))),
                SORT);
    }

    @Test
    void plainValuesComeBackEqualAndOfTheSameClass() {
        assertThat(plainValues())
                .allSatisfy(value -> assertThat(hit(type(value.getClass()), value))
                        .isEqualTo(value)
                        .hasSameClassAs(value));
    }

    static Stream<Arguments> genericValues() {
        return Stream.of(
                arguments(type(ZoneId.class), ZoneId.of("Asia/Tokyo")),
                arguments(type(Date.class), Timestamp.from(Instant.ofEpochSecond(5, 1))),
                arguments(type(Number.class), 7L),
                arguments(type(List.class, Long.class), Stream.of(1L, null).toList()),
                arguments(type(Collection.class, Long.class), Set.of(1L, 2L)),
                arguments(type(SortedSet.class, String.class), new TreeSet<>(Set.of("b", "a"))),
                arguments(type(EnumSet.class, DayOfWeek.class), EnumSet.noneOf(DayOfWeek.class)),
                arguments(
                        type(EnumMap.class, DayOfWeek.class, Long.class), new EnumMap<>(Map.of(DayOfWeek.MONDAY, 1L))),
                arguments(
                        type(Map.class, Point.class, type(List.class, Point.class)),
                        Map.of(new Point(1, 2), List.of(new Point(3, 4)))),
                arguments(type(Map.class, String.class, Long.class), Collections.singletonMap(null, null)),
                arguments(
                        type(Map.class, String.class, Object.class),
                        Map.of("long", 7L, "int", 7, "nested", List.of(Map.of(1, 0.5f), Set.of("a")))),
                arguments(type(Box.class, type(Optional.class, Long.class)), new Box<>(Optional.of(7L))),
                arguments(type(Box.class, type(Optional.class, Long.class)), new Box<>(Optional.empty())),
                arguments(type(Box.class, type(Box.class, Short.class)), new Box<>(new Box<>((short) 1))),
                arguments(type(Outcome.class, Point.class), new Ok<>(new Point(1, 2))),
                arguments(type(Outcome.class, Point.class), new Partly<>(new Point(1, 2), "late")),
                arguments(type(Outcome.class, Long.class), Never.EVER),
                arguments(type(Payment.class), new Card("4242")),
                arguments(
                        type(Page.class, Point.class),
                        new PageImpl<>(List.of(new Point(1, 2)), PageRequest.of(3, 1, SORT), 40)),
                arguments(type(Page.class, Point.class), Page.empty()),
                arguments(
                        type(Slice.class, Long.class), new SliceImpl<>(List.of(1L), PageRequest.of(0, 1, SORT), true)),
                arguments(type(Slice.class, Long.class), new PageImpl<>(List.of(1L))));
    }

    @ParameterizedTest
    @MethodSource
    void genericValues(ResolvableType type, Object value) {
        assertThat(hit(type, value)).isEqualTo(value);
    }

    @Test
    void setsAndMapsKeepTheirOrder() {
        List<String> order = List.of("z", "a", "m");
        Map<String, String> map = new LinkedHashMap<>();
        order.forEach(key -> map.put(key, key));

        assertThat(hit(type(Set.class, String.class), new LinkedHashSet<>(order)))
                .hasToString("[z, a, m]");
        assertThat(hit(type(HashMap.class, String.class, String.class), map)).hasToString("{z=z, a=a, m=m}");
    }

    @Test
    void beansAndConstructorOnlyClassesComeBackFieldByField() {
        assertThat(hit(type(Account.class), account()))
                .usingRecursiveComparison()
                .isEqualTo(account());
        assertThat(((Money) hit(type(Money.class), new Money("3", 2))).amount).isEqualTo("3.00");
    }

    @Test
    void theJsonNamesNoClass() {
        byte[] json = codecs.of(type(Outcome.class, Point.class))
                .encode(new Ok<>(new Point(1, 2)), 100)
                .bytes();

        assertThat(json).asString(UTF_8).isEqualTo("[1,{\"value\":{\"x\":1,\"y\":2}}]");
    }

    @Test
    void aRecordThatCopiesIntoUnorderedCollectionsIsStoredAndShared() {
        for (int size = 0; size < 40; size++) {
            Map<String, Integer> counts =
                    IntStream.range(0, size).boxed().collect(Collectors.toMap(i -> "k" + i * 37, i -> i));
            Frozen frozen = new Frozen(List.of(new Point(1, 2)), counts.keySet(), counts);
            ValueCodec<Object> codec = codecs.of(type(Frozen.class));
            Snapshot<Object> stored = codec.encode(frozen, 1 << 20).readBack();

            assertThat(stored.copy()).isEqualTo(frozen).isSameAs(stored.value());
        }
    }

    @Test
    void aCopySharesNothingMutable() {
        ValueCodec<Object> codec = codecs.of(type(Box.class, type(List.class, Account.class)));
        Box<List<Account>> original = new Box<>(List.of(account()));
        Snapshot<Object> stored = codec.encode(original, 1 << 20).readBack();
        original.content().get(0).roles.clear();

        Box<?> copy = (Box<?>) stored.copy();
        Account inCopy = (Account) ((List<?>) copy.content()).get(0);
        inCopy.roles.add("admin");
        inCopy.events.add("promoted");
        ((List<?>) copy.content()).clear();

        assertThat(stored.copy()).usingRecursiveComparison().isEqualTo(new Box<>(new ArrayList<>(List.of(account()))));
    }

    @Test
    void arraysAndDatesAreCopiedAndImmutableClassesAreNot() {
        for (Object mutable : List.of(new byte[1], new long[1], Date.from(Instant.EPOCH))) {
            Snapshot<Object> stored = stored(mutable);
            assertThat(stored.copy()).isEqualTo(mutable).isNotSameAs(stored.value());
        }
        Snapshot<Object> nested = stored(new int[][] {{1}});
        ((int[][]) nested.copy())[0][0] = 2;
        assertThat(((int[][]) nested.value())[0]).containsExactly(1);
        for (Object immutable : List.of(new Money("1", 0), new Point(1, 2), SORT)) {
            Snapshot<Object> stored = stored(immutable);
            assertThat(stored.copy()).isSameAs(stored.value());
        }
    }

    static Stream<Arguments> unfitValues() {
        Account busy = account();
        busy.events.add("created");
        return Stream.of(
                arguments(type(Account.class), busy, "value.events is transient"),
                arguments(type(List.class, Growing.class), List.of(new Growing("a")), "value[].text differs"),
                arguments(type(List.class, Long.class), List.of(7), "is not of the declared type"),
                arguments(type(Box.class, Object.class), new Box<Runnable>(() -> {}), "value.content is a lambda"),
                arguments(
                        type(Box.class, Object.class),
                        new Box<>(InputStream.nullInputStream()),
                        "value.content is a java.io.InputStream"),
                arguments(type(Stream.class, String.class), Stream.of("a"), "cannot build on another node"),
                arguments(
                        type(Object.class), Map.of("worker", Thread.currentThread()), "value[] is a java.lang.Thread"),
                arguments(type(Object.class), new CompletableFuture<>(), "cannot build on another node"));
    }

    @Test
    void aSubclassAndABackReferenceComeBackAsTheyWere() {
        Account managed = account();
        managed.manager = new Admin();
        managed.manager.manager = managed;
        Account hit = (Account) hit(type(Account.class), managed);
        assertThat(hit.manager).isExactlyInstanceOf(Admin.class);
        assertThat(hit.manager.manager).isSameAs(hit).isNotSameAs(managed);
    }

    @Test
    void aListThatHoldsItselfDoesSoAgain() {
        List<Object> endless = new ArrayList<>();
        endless.add(Map.of("self", endless));
        List<?> hit = (List<?>) ((Box<?>) hit(type(Box.class, Object.class), new Box<>(endless))).content();
        assertThat(((Map<?, ?>) hit.get(0)).get("self") == hit).isTrue();
    }

    @Test
    void aContainerKeepsItsOwnRulesOfLookup() {
        NavigableMap<String, Integer> anyCase = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        anyCase.putAll(Map.of("1", 1, "ID", 2));
        Map<String, Integer> columns = new LinkedCaseInsensitiveMap<>();
        columns.putAll(anyCase);
        Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        names.add("ID");
        for (Map<String, Integer> map : List.of(anyCase, Collections.unmodifiableMap(anyCase), columns)) {
            assertThat(((Map<?, ?>) hit(type(Map.class, String.class, Integer.class), map)).get("id"))
                    .isEqualTo(2);
        }
        for (Set<String> set :
                List.of(names, Collections.unmodifiableSet(names), Collections.unmodifiableSet(anyCase.keySet()))) {
            assertThat(((Set<?>) hit(type(Set.class, String.class), set)).contains("id"))
                    .isTrue();
        }
    }

    @ParameterizedTest(name = "{2}")
    @MethodSource("unfitValues")
    void aValueThatWouldChangeIsRefusedWithThePlaceAndTheReason(ResolvableType type, Object value, String message) {
        assertThatExceptionOfType(UnfitException.class)
                .isThrownBy(() -> codecs.of(type).encode(value, 1 << 20))
                .withMessageContaining(message)
                .matches(unfit -> !unfit.isTooLarge());
    }

    @Test
    void sizeIsBoundedToTheByte() {
        ValueCodec<Object> codec = codecs.of(type(String.class));

        assertThat(codec.encode("x".repeat(98), 100).bytes()).hasSize(100);
        assertThatExceptionOfType(UnfitException.class)
                .isThrownBy(() -> codec.encode("x".repeat(99), 100))
                .matches(UnfitException::isTooLarge);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "{",
                "[]",
                "7",
                "{\"x\":1}",
                "{\"x\":null,\"y\":2}",
                "{\"x\":\"1\",\"y\":2}",
                "{\"x\":1,\"y\":2,\"z\":3}",
                "{\"x\":1,\"y\":2}1"
            })
    void textThatIsNotTheValueIsRefused(String json) {
        assertThatExceptionOfType(UnfitException.class)
                .isThrownBy(() -> codecs.of(type(Point.class)).decode(json.getBytes(UTF_8), 0));
    }

    @Test
    void aPluggedCodecStoresItsTypeAnywhereAndItsVersionIsPartOfTheShape() {
        ResolvableType type = type(Box.class, Pattern.class);
        ValueCodec<Object> codec = node(new PatternCodec()).of(type);
        PatternCodec second = new PatternCodec() {
            @Override
            public int version() {
                return 2;
            }
        };

        assertThat(codec.encode(new Box<>(Pattern.compile("a+")), 100)
                        .readBack()
                        .copy())
                .hasToString("Box[content=a+]");
        assertThat(node(second).of(type).shape()).isNotEqualTo(codec.shape());
        assertThatIllegalStateException().isThrownBy(() -> node(second, new PatternCodec()));
    }

    @Test
    void aLossyCodecIsCaught() {
        CacheCodec<Point> lossy = new CacheCodec<>() {
            @Override
            public Class<Point> type() {
                return Point.class;
            }

            @Override
            public byte[] encode(Point value) {
                return new byte[] {(byte) value.x()};
            }

            @Override
            public Point decode(byte[] bytes) {
                return new Point(bytes[0], 0);
            }
        };

        assertThatExceptionOfType(UnfitException.class)
                .isThrownBy(() -> node(lossy).of(type(Point.class)).encode(new Point(1, 2), 100))
                .withMessageContaining("differs");
    }
}
