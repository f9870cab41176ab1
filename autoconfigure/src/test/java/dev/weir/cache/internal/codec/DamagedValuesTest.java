package dev.weir.cache.internal.codec;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.AbstractList;
import java.util.List;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.test.util.ReflectionTestUtils;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;

/** A quick, seeded run of {@link DecoderFuzzer}. */
class DamagedValuesTest {
    private static final Pattern CLASS_NAME = Pattern.compile("(?s)(\0.)?((java|com|org|dev|tools|kotlin)\\.[\\w.$]+)");
    private static final List<String> PIECES = List.of(
            "0", "1", "2", "-1", "null", ",", "[", "]", "\"", "1e99999", "2147483647", "\177\377\377\0", "q\0~\0\1");

    @ParameterizedTest(name = "graphs: {0}")
    @ValueSource(booleans = {false, true})
    void aDamagedValueIsAHitOrAMissAndWakesNoUntrustedClass(boolean graph) {
        Random random = new Random(26);
        List<String> seeds = DecoderFuzzer.seeds(graph);
        int hits = 0;
        for (int round = 0; round < 5_000; round++) {
            String input = any(seeds, random);
            for (int changes = random.nextInt(3); changes > 0; changes--) {
                input = damage(input, any(seeds, random), random);
            }
            try {
                hits += DecoderFuzzer.read(graph, input) ? 1 : 0;
            } catch (RuntimeException | Error failure) {
                throw new AssertionError("Round " + round + ": " + input, failure);
            }
        }
        assertThat(hits).isBetween(1_000, 4_000);
    }

    /** Serialized bytes can describe both: a multiset with a huge count, and a wrapper around itself. */
    @Test
    void weighingAValueEndsWhateverItsCollectionsDo() {
        List<String> endless = new AbstractList<>() {
            @Override
            public int size() {
                return Integer.MAX_VALUE;
            }

            @Override
            public String get(int index) {
                throw new AssertionError("It is too large to look into");
            }
        };
        MultiValueMap<String, String> inItself = new LinkedMultiValueMap<>();
        ReflectionTestUtils.setField(inItself, "targetMap", inItself);

        assertThat(HeapSize.of(endless, 1_000)).isEqualTo(1_000);
        assertThat(HeapSize.of(inItself, 1_000)).isEqualTo(1_000);
    }

    private static String damage(String input, String other, Random random) {
        int at = random.nextInt(input.length() + 1);
        int from = random.nextInt(other.length());
        List<MatchResult> names = CLASS_NAME.matcher(input).results().toList();
        if (names.isEmpty() || random.nextInt(3) > 0) {
            String piece = random.nextBoolean()
                    ? any(PIECES, random)
                    : other.substring(from, Math.min(from + random.nextInt(40), other.length()));
            return input.substring(0, at) + piece + input.substring(Math.min(at + piece.length(), input.length()));
        }
        MatchResult name = any(names, random);
        String canary = any(DecoderFuzzer.CANARIES, random).getName();
        // In Java serialization, a name follows its length.
        String length = name.group(1) == null ? "" : "\0" + (char) canary.length();
        return input.substring(0, name.start()) + length + canary + input.substring(name.end());
    }

    private static <T> T any(List<T> choices, Random random) {
        return choices.get(random.nextInt(choices.size()));
    }
}
