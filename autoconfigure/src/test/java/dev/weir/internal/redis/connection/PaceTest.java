package dev.weir.internal.redis.connection;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class PaceTest {

    @Test
    void aNearServerThatTurnsSlowIsFarUntilItIsQuickAgain() {
        try (Deadlines deadlines = new Deadlines(Duration.ofMillis(250), List.of())) {
            Pace pace = new Pace(deadlines);

            assertThat(LongStream.of(2_000, 100, 2_000, 140_000, 2_000).mapToObj(micros -> {
                        pace.answered(1000 * micros, 0, false);
                        return pace.isNear();
                    }))
                    .containsExactly(false, true, true, false, true);
        }
    }
}
