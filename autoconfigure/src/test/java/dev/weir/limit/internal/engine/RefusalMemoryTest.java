package dev.weir.limit.internal.engine;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.KeyedLimit;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.LimitSettings;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.rate.LimitSpec;
import dev.weir.limit.internal.registry.LimitRegistry;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The memory is told the time, so these tests choose it. */
class RefusalMemoryTest {

    private static final long MILLI = 1_000_000;
    private static final LimitSpec ONE_A_SECOND = LimitSpec.parse("10/10s");

    private final NamedLimit limit = new LimitRegistry("p", Map.of(), LimitSettings.UNSET, true).forCode("test");
    private final RefusalMemory memory = new RefusalMemory();

    private List<PermitRequest> call(LimitSpec spec, long cost) {
        return List.of(new PermitRequest(
                KeyedLimit.of(limit, null, null, null, List.of(spec)), spec, "key", cost, 0, false, 0, null));
    }

    /** Remembers that a cost of 2 was refused, by a script sent at 0 ms and answered at 10 ms. */
    private void refuse(long retryMillis, long stamp) {
        List<PermitRequest> requests = call(ONE_A_SECOND, 2);
        long retry = retryMillis * 1000;
        LimitResult result = new LimitResult(
                requests.get(0), LimitResult.Source.STORE, retry, 0, 1, retry + 8_000_000, retry, 0, null);
        memory.remember(requests, new CallDecision(List.of(result)), stamp, 0, 10 * MILLI);
    }

    private CallDecision recall(LimitSpec spec, long cost, long millis) {
        List<PermitRequest> requests = call(spec, cost);
        return memory.recall(requests, memory.stamp(requests), millis * MILLI);
    }

    @Test
    void aRefusalHoldsUntilItsRetryAfterAndCountsDownFromItsReply() {
        refuse(50, 0);

        assertThat(recall(ONE_A_SECOND, 2, 49).retryAfter()).contains(ofMillis(11));
        assertThat(recall(ONE_A_SECOND, 2, 50)).isNull();
    }

    @Test
    void aRefusalForCallsInProgressHoldsFor5Millis() {
        LimitSpec bound = LimitSpec.concurrent(1);
        List<PermitRequest> requests = call(bound, 1);
        LimitResult busy = LimitResult.ofPermits(requests.get(0), LimitResult.Source.STORE, false, 0);
        memory.remember(requests, new CallDecision(List.of(busy)), 0, 0, MILLI);

        assertThat(recall(bound, 1, 4).isBusy()).isTrue();
        assertThat(recall(bound, 1, 5)).isNull();
    }

    @Test
    void aRefusalHoldsFor100MillisAtMost() {
        refuse(900, 0);

        assertThat(recall(ONE_A_SECOND, 2, 99)).isNotNull();
        assertThat(recall(ONE_A_SECOND, 2, 100)).isNull();
    }

    @Test
    void itCoversHigherCostsWithTheirOwnRetryAfter() {
        refuse(900, 0);

        assertThat(recall(ONE_A_SECOND, 5, 10).retryAfter()).contains(ofMillis(3900));
        assertThat(recall(ONE_A_SECOND, 11, 10).retryAfter()).isEmpty();
    }

    @Test
    void itCoversNeitherALowerCostNorAnotherRate() {
        refuse(900, 0);

        assertThat(recall(ONE_A_SECOND, 1, 10)).isNull();
        assertThat(recall(LimitSpec.parse("20/10s"), 2, 10)).isNull();
    }

    @Test
    void aResetVoidsARefusalThatWasStillInFlight() {
        long stamp = memory.stamp(call(ONE_A_SECOND, 2));
        memory.forget("key");

        refuse(900, stamp);

        assertThat(recall(ONE_A_SECOND, 2, 10)).isNull();
    }
}
