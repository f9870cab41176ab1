package dev.weir.sample;

import static org.awaitility.Awaitility.await;

import dev.weir.cache.Caches;
import dev.weir.limit.RateLimiters;
import java.math.BigDecimal;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.context.TestConfiguration;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** The shop on a real Tomcat and the embedded Redis, reset before each test. */
@SpringBootTest(
        webEnvironment = WebEnvironment.RANDOM_PORT,
        properties = {"weir.redis.timeout=20s", "spring.data.redis.timeout=20s"})
@Import({RunningShop.StoppedClock.class, HeldStore.class, Faults.class})
abstract class RunningShop {

    /** A fixed window begins here. */
    private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

    private static final AtomicReference<Instant> NOW = new AtomicReference<>(START);

    @Autowired
    HeldStore store;

    @Autowired
    Faults faults;

    @LocalServerPort
    private int port;

    @BeforeEach
    void reset(@Autowired RateLimiters limiters, @Autowired Caches caches) {
        NOW.set(START);
        store.update(new Product(1, "Stoneware mug", new BigDecimal("18.50")));
        limiters.resetAll();
        caches.invalidateAll();
    }

    /** No request of one test may use a limit or fill the cache of the next. */
    @AfterEach
    void finishRequests() {
        store.release();
        faults.clear();
        await().pollDelay(Duration.ZERO).until(faults::isQuiet);
    }

    String url(String path) {
        return "http://127.0.0.1:" + port + path;
    }

    static void moveServerClock(Duration by) {
        NOW.updateAndGet(now -> now.plus(by));
    }

    /** No limit refills until a test moves the clock, so counts are exact however slow the machine is. */
    @TestConfiguration
    static class StoppedClock {
        @Bean
        Clock weirClock() {
            InstantSource source = NOW::get;
            return source.withZone(ZoneOffset.UTC);
        }
    }
}
