package dev.weir.internal.key;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.weir.KeyConverter;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Currency;
import java.util.Date;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.core.ResolvableType;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Sort;

/** Keys are stored in Redis: a change to what this pins would orphan what earlier versions wrote. */
class KeyEncoderTest {

    private final KeyEncoder keys =
            new KeyEncoder("p", false, List.of(KeyConverter.of(Locale.class, Locale::toLanguageTag)));

    record Point(int x, Point next) {}

    record Drafted(StringBuilder text) {}

    static class Query {
        final String name;
        final int page;
        String label;
        private int hash;

        Query(String name, int page) {
            this.name = name;
            this.page = page;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Query that && name.equals(that.name) && page == that.page;
        }

        @Override
        public int hashCode() {
            hash = hash != 0 ? hash : Objects.hash(name, page);
            return hash;
        }
    }

    /** As some key generators have it: all that tells two keys apart is transient. */
    static class Prefixed {
        final transient Object[] params;

        Prefixed(Object... params) {
            this.params = params;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Prefixed that && Arrays.equals(params, that.params);
        }

        @Override
        public int hashCode() {
            return Arrays.hashCode(params);
        }
    }

    static class Filter extends HashMap<String, Object> {
        private static final long serialVersionUID = 1L;
        String tenant = "acme";

        @Override
        public boolean equals(Object other) {
            return other instanceof Filter that && tenant.equals(that.tenant) && super.equals(that);
        }

        @Override
        public int hashCode() {
            return tenant.hashCode();
        }
    }

    @Entity
    static class Customer {
        @Id
        Long id;

        @Override
        public boolean equals(Object other) {
            return other instanceof Customer that && Objects.equals(id, that.id);
        }

        @Override
        public int hashCode() {
            return 1;
        }
    }

    static Stream<Arguments> format() {
        String uuid = "123e4567-e89b-12d3-a456-426614174000";
        return Stream.of(
                arguments(null, "null"),
                arguments("null", "'null'"),
                arguments("", "''"),
                arguments(true, "true"),
                arguments(7, "7"),
                arguments(7L, "7"),
                arguments(BigInteger.valueOf(-7), "-7"),
                arguments("7", "'7'"),
                arguments("-7", "'-7'"),
                arguments('x', "x"),
                arguments(0.1, "Double!0.1"),
                arguments(0.1 + 0.2, "Double!0.30000000000000004"),
                arguments(Double.parseDouble("2e23"), "Double!2E+23"),
                arguments(new BigDecimal("1.50"), "BigDecimal!1.50"),
                arguments(UUID.fromString(uuid), uuid),
                arguments(uuid, "'" + uuid + "'"),
                arguments("ann@example.org", "ann@example.org"),
                arguments("2001:db8::/64", "2001:db8::/64"),
                arguments("{a} b*%\né", "%7ba%7d%20b%2a%25%0a%u00e9"),
                arguments(DayOfWeek.MONDAY, "DayOfWeek!MONDAY"),
                arguments(LocalDate.of(2030, 1, 7), "LocalDate!2030-01-07"),
                arguments(Duration.ofSeconds(90), "Duration!PT1M30S"),
                arguments(ZoneId.of("Asia/Tokyo"), "ZoneId!Asia/Tokyo"),
                arguments(
                        ZonedDateTime.parse("2030-01-07T10:00+09:00[Asia/Tokyo]"),
                        "ZonedDateTime!2030-01-07T10:00+09:00%5bAsia/Tokyo%5d"),
                arguments(Optional.of(7), "7"),
                arguments(new Point(1, new Point(2, null)), "KeyEncoderTest.Point(1,KeyEncoderTest.Point(2,null))"),
                arguments(Thread.State.NEW, "Thread.State!NEW"),
                arguments(Arrays.asList("a:b", "c", null), "[a:b,c,null]"),
                arguments(new int[] {1, 2}, "[1,2]"),
                arguments(new LinkedHashSet<>(List.of("b", "a")), "<a,b>"),
                arguments(Sort.by("name").descending(), "Sort![[name,DESC,false,NATIVE]]"),
                arguments(PageRequest.of(2, 10), "Pageable![20,10,Sort![]]"),
                arguments(Pageable.unpaged(), "Pageable![Sort![]]"),
                arguments(Date.from(Instant.ofEpochMilli(5)), "Date!1970-01-01T00:00:00.005Z"),
                arguments(Timestamp.from(Instant.ofEpochMilli(5)), "Date!1970-01-01T00:00:00.005Z"),
                arguments(Currency.getInstance("EUR"), "Currency!EUR"),
                arguments(URI.create("https://example.com/a?b"), "URI!https://example.com/a%3fb"),
                arguments(String.class, "Class!java.lang.String"),
                arguments(Path.of("a"), "Path!a"),
                arguments(OptionalLong.of(7), "7"),
                arguments(new TreeMap<>(Map.of("a", 1, "b", 2)).descendingMap(), "Map!<[a,1],[b,2]>"),
                arguments(new SimpleKey("a", 7), "[a,7]"),
                arguments(SimpleKey.EMPTY, "[]"),
                arguments(new Filter(), "Map!<>KeyEncoderTest.Filter(tenant!acme)"),
                arguments(new SimpleKey((Object) new int[] {1, 2}), "[1,2]"),
                arguments(new Query("bob", 1), "KeyEncoderTest.Query(name!bob,page!1)"),
                arguments(new Prefixed("a", 7), "KeyEncoderTest.Prefixed(params![a,7])"),
                arguments(Locale.UK, "Locale(en-GB)"),
                arguments("a".repeat(128), "a".repeat(128)),
                arguments("a".repeat(1_000_000), "#zcduXJkU-5KBocfihNc-Z_GAmkiklyAOBG05zMcRLNA"));
    }

    @ParameterizedTest(name = "{1}")
    @MethodSource
    void format(Object value, String encoded) {
        assertThat(keys.encode(value)).isEqualTo(encoded);
        assertThat(keys.parse(encoded)).isEqualTo(encoded);
    }

    @Test
    void hashKeysHidesEveryKeyButAnOperatorCanStillNameIt() {
        KeyEncoder hashing = new KeyEncoder("p", true, List.of());

        assertThat(hashing.encode("abc")).isEqualTo("#ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0");
        assertThat(hashing.parse("abc")).isEqualTo(hashing.encode("abc"));
        assertThat(hashing.parse("a {b}")).isEqualTo(hashing.encode("a {b}"));
    }

    @Test
    void whatEqualsIgnoresAndAnObjectRemembersIsNoPartOfItsKey() {
        Query used = new Query("bob", 1);
        used.label = "bob, page 1";
        assertThat(used.hashCode()).isNotZero();
        assertThat(keys.encode(used)).isEqualTo(keys.encode(new Query("bob", 1)));
    }

    @Test
    void anEntityIsRefusedAlthoughItHasEquals() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> keys.encode(new Customer()))
                .withMessageContaining("#product.id");
    }

    @Test
    void toStringIsNeverUsed() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> keys.encode(List.of(new StringBuilder("a"))))
                .withMessageContaining("java.lang.StringBuilder cannot be a key");
    }

    @Test
    void aKeyThatContainsItselfIsRefused() {
        List<Object> cycle = new ArrayList<>();
        cycle.add(cycle);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> keys.encode(cycle))
                .withMessageContaining("contains itself");
    }

    @Test
    void aDeclaredTypeIsJudgedByAllItsParts() {
        assertThat(keys.whyUnusable(ResolvableType.forClass(Point.class))).isNull();
        assertThat(keys.whyUnusable(ResolvableType.forClass(Object.class))).isNull();
        assertThat(keys.whyUnusable(ResolvableType.forClass(Locale[].class))).isNull();
        assertThat(keys.whyUnusable(ResolvableType.forClass(Map.class))).isNull();
        assertThat(keys.whyUnusable(ResolvableType.forClass(Query.class))).isNull();
        assertThat(keys.whyUnusable(ResolvableType.forClassWithGenerics(Map.class, String.class, Customer.class)))
                .contains("Customer");
        assertThat(keys.whyUnusable(ResolvableType.forClassWithGenerics(List.class, Drafted.class)))
                .contains("java.lang.StringBuilder");
    }
}
