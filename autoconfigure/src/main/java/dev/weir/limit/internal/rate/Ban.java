package dev.weir.limit.internal.rate;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * When refusals block a key. Times are microseconds.
 *
 * @param after the refusals that a key may have in any one period
 */
public record Ban(Rate after, long durationMicros) {

    private static final int MAX_REFUSALS = 1000;

    public static Ban of(@Nullable String after, @Nullable Duration duration) {
        if (after == null || duration == null) {
            throw new IllegalArgumentException("needs both after and duration, as in { after: 3/1h, duration: 15m }");
        }
        Rate refusals = Rate.parse(after);
        if (refusals.count() > MAX_REFUSALS) {
            throw new IllegalArgumentException("after may allow at most " + MAX_REFUSALS + " refusals in its period");
        }
        if (duration.toMillis() < 1) {
            throw new IllegalArgumentException("duration must be 1ms or more");
        }
        return new Ban(refusals, TimeUnit.MICROSECONDS.convert(duration));
    }

    public long periodMicros() {
        return after.period().micros();
    }
}
