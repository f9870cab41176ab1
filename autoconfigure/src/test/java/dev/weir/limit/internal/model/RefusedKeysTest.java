package dev.weir.limit.internal.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class RefusedKeysTest {

    private final RefusedKeys keys = new RefusedKeys();

    @Test
    void aFrequentKeyStandsOutOfAFloodOfOneOffKeysInBoundedMemory() {
        for (int i = 0; i < 100_000; i++) {
            keys.count(i % 50 == 0 ? "frequent" : "key" + i);
        }

        assertThat(keys.top(1)).containsExactly(Map.entry("frequent", 2000L));
        assertThat(keys.top(Integer.MAX_VALUE)).hasSizeLessThanOrEqualTo(200);
    }

    @Test
    void onlyThisPeriodAndTheLastCount() {
        keys.count("old");
        keys.rotate();
        keys.count("recent");
        keys.rotate();
        keys.count("recent");

        assertThat(keys.top(10)).containsExactly(Map.entry("recent", 2L));
    }
}
