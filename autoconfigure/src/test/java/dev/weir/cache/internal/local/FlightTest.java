package dev.weir.cache.internal.local;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.Writers;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;

class FlightTest {

    private final KeyLayout layout = new KeyLayout("t");
    private final Stamps stamps = new Stamps(layout, new CacheClock(null));
    private final EntryAddress address = layout.address("rows", null, "1", "", List.of());
    private final Map<String, Flight<String>> flights = new ConcurrentHashMap<>();

    private Flight<String> arrive() {
        return new Flight<>(flights, address.key(), Duration.ofHours(1)).leadOrJoin(false);
    }

    private void loadAndInvalidate(Flight<String> flight) {
        flight.beginLoad(stamps.watch(address));
        stamps.invalidate(List.of(layout.entry(address)), Writers.ANY);
    }

    @Test
    void callersShareAFlightUntilItEnds() {
        Flight<String> first = arrive();
        assertThat(arrive()).isSameAs(first);

        first.finish(Flight.Outcome.unshared(false));

        assertThat(flights).isEmpty();
    }

    @Test
    void anInvalidationStartsASecondLoadButNoThird() {
        Flight<String> first = arrive();
        loadAndInvalidate(first);
        Flight<String> second = arrive();
        loadAndInvalidate(second);

        assertThat(second).isNotSameAs(first);
        assertThat(arrive()).isSameAs(second);
    }

    @Test
    void theSlowerLoadStillCountsWhenTheSecondHasEnded() {
        Flight<String> first = arrive();
        loadAndInvalidate(first);
        arrive().finish(Flight.Outcome.unshared(false));
        Flight<String> next = arrive();
        loadAndInvalidate(next);

        assertThat(next).isNotSameAs(first);
        assertThat(arrive()).isSameAs(next);
    }

    @Test
    void aFlightThatHangsIsReplaced() {
        Flight<String> hanging = new Flight<>(flights, address.key(), Duration.ZERO).leadOrJoin(false);

        assertThat(arrive()).isNotSameAs(hanging);
    }
}
