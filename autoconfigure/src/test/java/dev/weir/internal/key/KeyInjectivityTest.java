package dev.weir.internal.key;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class KeyInjectivityTest {

    private static final KeyEncoder KEYS = new KeyEncoder("p", false, List.of());

    private final Map<String, List<Object>> seen = new HashMap<>();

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
}
