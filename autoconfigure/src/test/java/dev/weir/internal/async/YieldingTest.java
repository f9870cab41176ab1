package dev.weir.internal.async;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class YieldingTest {

    private long now;
    private int yields;
    private Duration yieldTakes = Duration.ofNanos(50_000);
    private final Yielding yielding = new Yielding(() -> now, () -> {
        yields++;
        now += yieldTakes.toNanos();
    });

    private int yieldsWithNoReply() {
        yields = 0;
        assertThat(yielding.yieldUntil(() -> false)).isFalse();
        return yields;
    }

    @Test
    void aCallerYieldsUntilItsReplyIsThereAndOnlySoOften() {
        assertThat(yielding.yieldUntil(() -> yields == 3)).isTrue();
        assertThat(yields).isEqualTo(3);

        assertThat(yieldsWithNoReply()).isEqualTo(Yielding.MOST_YIELDS);
    }

    @Test
    void aCallerWithACoreToItselfDoesNotSpin() {
        yieldTakes = Duration.ofNanos(500);

        assertThat(yieldsWithNoReply()).isOne();
    }

    @Test
    void besideBusyThreadsCallersLeaveOffForASecondAtMost() {
        yieldTakes = Duration.ofSeconds(5);
        assertThat(yieldsWithNoReply()).isOne();

        now += Duration.ofMillis(999).toNanos();
        assertThat(yieldsWithNoReply()).isZero();

        now += Duration.ofMillis(1).toNanos();
        assertThat(yieldsWithNoReply()).isOne();
    }

    @Test
    void onePauseAmongManyQuickYieldsIsNoReasonToLeaveOffButASecondSoonAfterIs() {
        for (int quick = 0; quick < Yielding.QUICK_YIELDS_PER_PAUSE; ) {
            quick += yieldsWithNoReply();
        }
        yieldTakes = Duration.ofMillis(10);

        assertThat(yieldsWithNoReply()).isEqualTo(2);
        assertThat(yieldsWithNoReply()).isZero();
    }
}
