package dev.weir.cache.internal.local;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.Writers;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class StampsTest {

    private final KeyLayout layout = new KeyLayout("t");
    private final Stamps stamps = new Stamps(layout, new CacheClock(null));
    private final EntryAddress tagged = layout.address("rows", "acme", "1", "", List.of("shop"));

    @Test
    void eachTargetOfAnEntryBreaksItsWatchButNotALaterOne() {
        for (InvalidationTarget target : List.of(
                layout.entry(tagged),
                layout.tag("acme", "shop"),
                layout.cache("rows", "acme"),
                layout.cache("rows", null),
                layout.everything())) {
            Stamps.Watch before = stamps.watch(tagged);

            stamps.invalidate(List.of(target), Writers.ANY);

            assertThat(List.of(before.isIntact(), stamps.watch(tagged).isIntact()))
                    .containsExactly(false, true);
            assertThat(stamps.recent().last(tagged, Writers.ANY)).isGreaterThanOrEqualTo(before.realNanos());
            assertThat(layout.target(target.id())).isEqualTo(target);
        }
    }

    @Test
    void otherTargetsLeaveItAlone() {
        Stamps.Watch watch = stamps.watch(tagged);

        stamps.invalidate(List.of(layout.tag("other", "shop"), layout.cache("views", null)), Writers.ANY);

        assertThat(watch.isIntact()).isTrue();
        assertThat(stamps.recent().last(tagged, Writers.ANY)).isEqualTo(RecentChanges.LONG_AGO);
    }

    @Test
    void aChangeIsNotForgottenWhenOthersTakeItsSlot() {
        long before = System.nanoTime();
        stamps.invalidate(List.of(layout.entry(tagged)), Writers.ANY);

        stamps.invalidateIds(
                IntStream.range(0, 300_000).mapToObj(id -> "other" + id).toList(), Writers.ANY, RecentChanges.LONG_AGO);

        assertThat(stamps.recent().last(tagged, Writers.ANY)).isGreaterThanOrEqualTo(before);
    }

    @Test
    void aWriterSeesOnlyTheChangesOfOthers() {
        stamps.invalidate(List.of(layout.entry(tagged)), Writers.ANY);
        long others = stamps.recent().last(tagged, Writers.ANY);

        stamps.invalidate(List.of(layout.entry(tagged), layout.everything()), "own");

        assertThat(stamps.recent().last(tagged, "own")).isEqualTo(others);
    }
}
