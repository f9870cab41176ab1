package dev.weir.internal.key;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.AbstractList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.springframework.core.ResolvableType;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Sort;

class KeyInjectivityTest {

    private static final KeyEncoder KEYS = new KeyEncoder("p", false, List.of());

    private final Map<String, List<Object>> seen = new HashMap<>();

    private final Map<Object, String> texts = new HashMap<>();

    record Box(Object content) {}

    /** A small world, rich in text that imitates the encoding of other values, so that near misses are common. */
    private static Arbitrary<Object> values(int depth) {
        Arbitrary<Object> simple = Arbitraries.oneOf(
                        Arbitraries.strings().withChars("a1:,'[]()<>!%2c{}").ofMaxLength(3),
                        Arbitraries.of("null", "true", "\ud800", "\ud801", "?", "é", "%u00e9"),
                        Arbitraries.longs().between(-1, 2),
                        Arbitraries.of(true, 1.0, DayOfWeek.MONDAY, LocalDate.EPOCH, new UUID(0, 1)))
                .map(Object.class::cast)
                .injectNull(0.1);
        if (depth == 0) {
            return simple;
        }
        Arbitrary<Object> inner = values(depth - 1);
        return Arbitraries.oneOf(
                simple,
                inner.map(KEYS::encode),
                inner.map(Box::new),
                inner.list().ofMaxSize(2),
                inner.set().ofMaxSize(2));
    }

    @Provide
    Arbitrary<List<Object>> argumentLists() {
        return values(2).list().ofMaxSize(3);
    }

    /** Each list is compared with all earlier ones that the same method could take. */
    @Property(tries = 20_000, seed = "20302")
    void distinctArgumentListsNeverShareAKey(@ForAll("argumentLists") List<Object> arguments) {
        String key = KEYS.encode(KeyEncoder.ofArguments(arguments.toArray()));

        assertThat(seen.computeIfAbsent((arguments.size() == 1 ? "one " : "list ") + key, k -> arguments))
                .isEqualTo(arguments);
        assertThat(key).matches("[!-~&&[^{}|*?]]{1,128}");
    }

    /** Its hash code is its data, under each name that a remembered hash code may have. */
    static final class Cell {
        final int geohash;
        final int hashCode;
        final transient int hash;
        String label;

        Cell(int geohash, int hashCode, int hash, String label) {
            this.geohash = geohash;
            this.hashCode = hashCode;
            this.hash = hash;
            this.label = label;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Cell that
                    && geohash == that.geohash
                    && hashCode == that.hashCode
                    && hash == that.hash;
        }

        @Override
        public int hashCode() {
            return geohash + hashCode + hash;
        }
    }

    record Masked(Object secret) {
        @Override
        public Object secret() {
            return secret == null ? null : "***";
        }
    }

    /** With a cursor, which {@code Pageable} knows nothing of. */
    static final class Seek extends PageRequest {
        private static final long serialVersionUID = 1L;

        final int cursor;

        Seek(int cursor) {
            super(0, 10, Sort.unsorted());
            this.cursor = cursor;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Seek that && cursor == that.cursor;
        }

        @Override
        public int hashCode() {
            return cursor;
        }
    }

    record Cursor(int after) implements Pageable {
        @Override
        public int getPageNumber() {
            return 0;
        }

        @Override
        public int getPageSize() {
            return 10;
        }

        @Override
        public long getOffset() {
            return 0;
        }

        @Override
        public Sort getSort() {
            return Sort.unsorted();
        }

        @Override
        public Pageable next() {
            return this;
        }

        @Override
        public Pageable previousOrFirst() {
            return this;
        }

        @Override
        public Pageable first() {
            return this;
        }

        @Override
        public Pageable withPage(int page) {
            return this;
        }

        @Override
        public boolean hasPrevious() {
            return false;
        }
    }

    static final class OfTenant extends AbstractList<Object> {
        final int tenant;

        OfTenant(int tenant) {
            this.tenant = tenant;
        }

        @Override
        public Object get(int index) {
            return "only";
        }

        @Override
        public int size() {
            return 1;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof OfTenant that && tenant == that.tenant;
        }

        @Override
        public int hashCode() {
            return tenant;
        }
    }

    @Provide
    Arbitrary<Object> applicationsKeys() {
        Arbitrary<Integer> small = Arbitraries.integers().between(0, 2);
        Arbitrary<Object> own = Arbitraries.<Object>oneOf(
                Combinators.combine(small, small, small, Arbitraries.of("a", "b"))
                        .as(Cell::new),
                small.map(Masked::new),
                small.map(Seek::new),
                small.map(Cursor::new),
                small.map(OfTenant::new),
                small.map(number -> new LabelledKey("label", number)),
                small.map(Object.class::cast));
        return Arbitraries.oneOf(own, own.map(Box::new), own.list().ofSize(2).map(Object.class::cast));
    }

    @Property(tries = 10_000, seed = "28")
    void unequalKeysNeverShareAnEntryAndEqualOnesShareAnInvalidation(@ForAll("applicationsKeys") Object key) {
        KeyEncoder.Written written = KEYS.write(key);

        assertThat(seen.computeIfAbsent(written.toString(), first -> List.of(key))
                        .get(0))
                .isEqualTo(key);
        assertThat(texts.computeIfAbsent(key, first -> written.text())).isEqualTo(written.text());
    }

    @Example
    void twoTypesOfOneNameGetAnEntryEach() {
        KeyEncoder keys = new KeyEncoder("p", false, List.of());
        Object one = java.nio.file.StandardOpenOption.READ;
        Stream.of(StandardOpenOption.class, one.getClass())
                .map(ResolvableType::forClass)
                .forEach(keys::declare);

        assertThat(keys.write(one)).isNotEqualTo(keys.write(StandardOpenOption.READ));
    }
}
