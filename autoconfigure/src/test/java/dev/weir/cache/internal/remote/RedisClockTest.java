package dev.weir.cache.internal.remote;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class RedisClockTest {

    private static final long MILLI = 1_000_000;

    private final RedisClock clock = new RedisClock();

    @Test
    void itKeepsTheQuickestReplyAndIsNeverAhead() {
        clock.heard(5_000_000, 0, MILLI / 10);
        clock.heard(5_010_000, 10 * MILLI, 60 * MILLI);

        assertThat(clock.micros(100 * MILLI)).isBetween(5_099_850L, 5_100_000L);
    }

    @Test
    void itFollowsAClockThatStepsBack() {
        clock.heard(5_000_000, 0, MILLI);
        clock.heard(1_000_000, 10 * MILLI, 11 * MILLI);

        assertThat(clock.micros(11 * MILLI)).isEqualTo(1_000_000);
    }
}
