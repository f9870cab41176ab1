package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Values that are small enough for the cache, but too much for a parser or a stack. */
@Tag("redis")
@ExtendWith(OutputCaptureExtension.class)
class ExtremeValuesTest {
    private final App app = App.on(TestRedis.single()).start();

    record Link(Link next, List<String> notes) {}

    @AfterEach
    void stop() {
        app.close();
    }

    private static <T> T onSmallStack(Callable<T> call) throws Exception {
        FutureTask<T> task = new FutureTask<>(call);
        new Thread(null, task, "small stack", 160 * 1024).start();
        return task.get();
    }

    private static Link chain(int depth) {
        return Stream.iterate(new Link(null, new ArrayList<>()), next -> new Link(next, new ArrayList<>()))
                .skip(depth - 1)
                .findFirst()
                .orElseThrow();
    }

    private static long depth(Link link) {
        return Stream.iterate(link, Objects::nonNull, Link::next).count();
    }

    @Test
    void aDeepValueOverflowsNoStackWhetherItIsStoredReadOrCopied() throws Exception {
        Cache<Link> links = app.get(Caches.class).get("links", Link.class);
        Link deep = chain(480);
        links.get("copied", () -> deep);
        links.put("read", deep);

        for (String key : List.of("stored", "stored", "copied", "read")) {
            assertThat(depth(onSmallStack(() -> links.get(key, () -> deep))))
                    .as(key)
                    .isEqualTo(480);
        }
    }

    @Test
    void aHugeNumberIsReturnedUncachedWithoutBeingWrittenOut(CapturedOutput log) {
        BigInteger huge = BigInteger.ONE.shiftLeft(8_000_000);
        Caches caches = app.get(Caches.class);

        assertThat(caches.get("whole", BigInteger.class).get(1, () -> huge).equals(huge))
                .isTrue();
        assertThat(caches.get("decimal", BigDecimal.class)
                        .get(1, () -> new BigDecimal(huge, 2))
                        .scale())
                .isEqualTo(2);
        assertThat(caches.get("any", Object.class).get(1, () -> huge).equals(huge))
                .isTrue();

        assertThat(log.getAll().lines().filter(line -> line.contains("is a number of more than 100000 digits")))
                .hasSize(3);
        BigInteger longest = BigInteger.TEN.pow(100_000).subtract(BigInteger.ONE);
        caches.get("whole", BigInteger.class).put(2, longest);
        assertThat(caches.get("whole", BigInteger.class).getIfPresent(2).equals(Optional.of(longest)))
                .isTrue();
    }
}
