package dev.weir.actuate.internal.nodes;

import java.time.Duration;
import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** How much some counts grew in each step of the last five minutes. It takes no memory until one has grown. */
public final class History {

    public static final Duration STEP = Duration.ofSeconds(2);
    public static final int STEPS = 150;

    private static final int STEPS_PER_MINUTE = 30;

    private long[] last;

    /** For each count, the oldest step first. */
    private int @Nullable [][] steps;

    History(int counts) {
        this.last = new long[counts];
    }

    synchronized void endStep(long[] totals) {
        if (steps == null && !Arrays.equals(totals, last)) {
            steps = new int[totals.length][STEPS];
        }
        for (int i = 0; steps != null && i < steps.length; i++) {
            System.arraycopy(steps[i], 1, steps[i], 0, STEPS - 1);
            steps[i][STEPS - 1] = (int) (totals[i] - last[i]);
        }
        last = totals;
    }

    synchronized long[] stepsOf(int count) {
        return steps == null
                ? new long[0]
                : Arrays.stream(steps[count]).asLongStream().toArray();
    }

    /** It includes the current step. The totals are read under the lock, so that no step ends in between. */
    synchronized long[] lastMinute(Supplier<long[]> totals) {
        long[] grown = totals.get();
        for (int i = 0; i < grown.length; i++) {
            grown[i] -= last[i];
            grown[i] += steps == null
                    ? 0
                    : Arrays.stream(steps[i], STEPS - STEPS_PER_MINUTE + 1, STEPS)
                            .asLongStream()
                            .sum();
        }
        return grown;
    }
}
