package dev.weir.actuate.internal.nodes;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class HistoryTest {

    private final History history = new History(2);

    @Test
    void itHasEachStepsGrowthForFiveMinutes() {
        history.endStep(new long[] {0, 0});
        assertThat(history.stepsOf(0)).isEmpty();

        for (int step = 1; step <= 200; step++) {
            history.endStep(new long[] {step * (step + 1L) / 2, 7});
        }

        assertThat(history.stepsOf(0))
                .containsExactly(LongStream.rangeClosed(51, 200).toArray());
        assertThat(history.stepsOf(1)).containsOnly(0);
    }

    @Test
    void theLastMinuteTakesInTheStepThatIsRunning() {
        for (int step = 1; step <= 100; step++) {
            history.endStep(new long[] {10L * step, 0});
        }

        assertThat(history.lastMinute(() -> new long[] {1_004, 1})).containsExactly(294, 1);
    }
}
