package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.ChildJvm;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.math.BigDecimal;
import java.net.URI;
import java.time.LocalDateTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Holds the bounds of the local level to the heap that is in use after a collection. */
@Tag("slow")
class HeapTest {
    private static final long MEGABYTE = 1 << 20;

    @SuppressWarnings("ArrayRecordComponent")
    record Line(long id, String name, BigDecimal price, LocalDateTime at, int[] counts) {}

    record Maps(List<Map<String, Integer>> maps) {}

    record Lines(List<Line> lines) {}

    record Links(List<URI> links) {}

    record Untyped(Object value) {}

    @Test
    @Timeout(120)
    void localMemoryIsWithinTwiceTheHeapAndUnsetCachesShareAQuarterOfIt() throws IOException {
        try (ChildJvm child = new ChildJvm("192m", Filler.class)) {
            for (String shape : List.of("maps", "lines", "texts", "graphs", "links", "tiny")) {
                assertThat(Long.parseLong(child.hear())).as(shape).isBetween(4 * MEGABYTE, 16 * MEGABYTE);
            }
            assertThat(Long.parseLong(child.hear())).as("twenty caches").isBetween(24 * MEGABYTE, 48 * MEGABYTE);
        }
    }

    static final class Filler {
        public static void main(String[] args) {
            App.Builder local = App.builder()
                    .properties(
                            "weir.redis.enabled=false",
                            "weir.defaults.cache.ttl=1h",
                            "weir.defaults.cache.local-size=100000");
            try (App app =
                    local.properties("weir.defaults.cache.local-memory=8MB").start()) {
                fill(app, 1, 500, Maps.class, Filler::maps);
                fill(app, 1, 2000, Lines.class, Filler::lines);
                fill(app, 1, 4000, String.class, i -> "x".repeat(6000) + i);
                fill(app, 1, 500, Untyped.class, i -> new Untyped(maps(i)));
                fill(
                        app,
                        1,
                        1000,
                        Links.class,
                        i -> new Links(IntStream.range(0, 50)
                                .mapToObj(n -> URI.create("https://shop.example/" + "a".repeat(100) + "?item=" + n))
                                .toList()));
                fill(app, 1, 30_000, Integer.class, i -> i);
            }
            try (App app = local.start()) {
                fill(app, 20, 200, Maps.class, Filler::maps);
            }
        }

        private static Maps maps(int i) {
            return new Maps(IntStream.range(0, 200)
                    .<Map<String, Integer>>mapToObj(n -> new HashMap<>(Map.of("a", i, "b", n)))
                    .toList());
        }

        private static Lines lines(int i) {
            return new Lines(IntStream.range(0, 50)
                    .mapToObj(n -> new Line(
                            i, "line " + n, BigDecimal.valueOf(n, 2), LocalDateTime.of(2030, 1, 1, 1, n), new int[] {
                                i, n
                            }))
                    .toList());
        }

        private static <V> void fill(App app, int caches, int entries, Class<V> type, IntFunction<V> value) {
            long before = usedHeap();
            for (int number = 0; number < caches; number++) {
                Cache<V> cache = app.get(Caches.class).get(type.getSimpleName() + number, type);
                IntStream.range(0, entries).forEach(i -> cache.get(i, () -> value.apply(i)));
            }
            ChildJvm.say(usedHeap() - before);
        }

        private static long usedHeap() {
            System.gc();
            return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
        }
    }
}
