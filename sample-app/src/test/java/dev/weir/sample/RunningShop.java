package dev.weir.sample;

import dev.weir.cache.Caches;
import dev.weir.limit.RateLimiters;
import java.math.BigDecimal;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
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
@Import(RunningShop.StoppedClock.class)
abstract class RunningShop {

    @LocalServerPort
    private int port;

    @BeforeEach
    void reset(@Autowired RateLimiters limiters, @Autowired Caches caches, @Autowired SlowStore store) {
        store.update(new Product(1, "Stoneware mug", new BigDecimal("18.50")));
        limiters.resetAll();
        caches.invalidateAll();
    }

    String url(String path) {
        return "http://127.0.0.1:" + port + path;
    }

    /** No limit refills, so counts are exact however slow the machine is. */
    @TestConfiguration
    static class StoppedClock {
        @Bean
        Clock weirClock() {
            return Clock.fixed(Instant.parse("2030-01-01T00:00:00Z"), ZoneOffset.UTC);
        }
    }
}
