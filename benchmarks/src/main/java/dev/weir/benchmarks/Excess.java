package dev.weir.benchmarks;

import dev.weir.benchmarks.Work.Limiting;
import io.github.bucket4j.TimeMeter;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.context.annotation.Bean;

/**
 * How many calls four nodes admit from one bucket when each admits from memory. Their clocks stand still, so that nothing
 * refills and any call past the capacity is one too many.
 */
record Excess(Library library, long capacity, long admitted) {

    static final String ROW = "over-admission";
    static final List<Library> LIBRARIES = List.of(Library.WEIR, Library.BUCKET4J_DELAYING);

    private static final int NODES = 4;
    private static final int CALLS = 100_000;
    private static final Instant NOW = Instant.parse("2030-01-07T00:00:00Z");

    static Excess measure(Library library, int port) {
        Limiting work = Limiting.emptied();
        List<Workload> nodes = Stream.generate(() -> library == Library.WEIR
                        ? new WeirLimit(work, port, StoppedClock.class)
                        : PeerLimits.bucket4j(library, work, port, work.users(), new StoppedClock()))
                .limit(NODES)
                .toList();
        try {
            long admitted = Crowd.sum(0, CALLS, call -> nodes.get(call % NODES).call(0) ? 1 : 0);
            return new Excess(library, work.capacity(), admitted);
        } finally {
            nodes.forEach(Workload::close);
        }
    }

    static class StoppedClock implements TimeMeter {

        @Bean
        Clock weirClock() {
            return Clock.fixed(NOW, ZoneOffset.UTC);
        }

        @Override
        public long currentTimeNanos() {
            return NOW.toEpochMilli() * 1_000_000;
        }

        @Override
        public boolean isWallClockBased() {
            return true;
        }
    }
}
