package dev.weir.internal.stats;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TopKeysTest {

    private final TopKeys keys = new TopKeys();

    @Test
    void aFrequentKeyStandsOutOfAFloodOfOneOffKeysInBoundedMemory() {
        for (int i = 0; i < 100_000; i++) {
            keys.add(i % 50 == 0 ? "frequent" : "key" + i, 1);
        }

        assertThat(keys.top(1)).containsExactly(Map.entry("frequent", 2000L));
        assertThat(keys.top(Integer.MAX_VALUE)).hasSizeLessThanOrEqualTo(200);
    }

    @Test
    void onlyThisPeriodAndTheLastCount() {
        keys.add("old", 1);
        keys.rotate();
        keys.add("recent", 1);
        keys.rotate();
        keys.add("recent", 1);

        assertThat(keys.top(10)).containsExactly(Map.entry("recent", 2L));
    }

    @Test
    void aKeyThatBecomesHotGetsPastThoseWithALongPast() {
        for (int i = 0; i < 200; i++) {
            keys.add("old" + i, 1_000);
        }
        for (int i = 0; i < 100_000; i++) {
            keys.add(i % 10 == 0 ? "hot" : "key" + i, 1);
        }

        assertThat(keys.top(1)).containsExactly(Map.entry("hot", 10_000L));
    }

    @Test
    void fewCallsAreCountedExactlyAndManyAreSampled() {
        IntStream.range(0, 256).forEach(i -> sample("calm"));
        assertThat(keys.top(1)).containsExactly(Map.entry("calm", 256L));

        int picked = 0;
        for (int step = 0; step < 20; step++) {
            keys.endStep(256 + step * 100_000L);
            for (int i = 0; i < 100_000; i++) {
                picked += sample(i % 2 == 0 ? "hot" : "once" + step + "-" + i) ? 1 : 0;
            }
        }

        keys.endStep(256 + 20 * 100_000L);
        assertThat(picked).isEqualTo(20 * 8 * 256);
        assertThat(keys.top(1).get(0).getValue()).isBetween(850_000L, 1_150_000L);
        assertThat(keys.top(200))
                .filteredOn(top -> top.getKey().startsWith("once"))
                .isNotEmpty()
                .allMatch(top -> top.getValue() == 1);
    }

    private boolean sample(String key) {
        int calls = keys.pick();
        if (calls > 0) {
            keys.addPicked(key, calls);
        }
        return calls > 0;
    }
}
