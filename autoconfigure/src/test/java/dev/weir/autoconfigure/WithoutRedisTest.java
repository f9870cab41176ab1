package dev.weir.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.weir.actuate.internal.WeirEndpoint;
import dev.weir.cache.Cached;
import dev.weir.cache.Invalidates;
import dev.weir.keyspace.Keyspace;
import dev.weir.limit.OnRedisFailure;
import dev.weir.limit.RateLimitExceededException;
import dev.weir.limit.RateLimited;
import dev.weir.limit.RateLimiters;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.health.actuate.endpoint.HealthEndpoint;
import org.springframework.boot.health.contributor.Status;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;

/** A whole application with {@code weir.redis.enabled=false}, whose Redis address only counts connections. */
class WithoutRedisTest {
    @EnableAutoConfiguration(excludeName = "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration")
    @EnableCaching(proxyTargetClass = true)
    static class Shop {
        private int loads;

        @Cached(name = "products", localTtl = "0", tags = "'all'")
        public int find(int id) {
            return ++loads;
        }

        @Cacheable("springs")
        public int spring(int id) {
            return ++loads;
        }

        @Invalidates(tags = "'all'")
        @CacheEvict("springs")
        public void change(int id) {}

        @RateLimited(name = "logins", rate = "2/1h", onRedisFailure = OnRedisFailure.DENY)
        public void logIn() {}
    }

    @Test
    void cachesAndLimitsWorkAndNothingConnectsOrReportsAnOutage() throws IOException {
        try (ServerSocketChannel redis =
                        ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
                ConfigurableApplicationContext app = new SpringApplicationBuilder(Shop.class)
                        .web(WebApplicationType.NONE)
                        .properties(
                                "weir.redis.enabled=False",
                                "weir.spring-cache.enabled=true",
                                "weir.embedded.enabled=false",
                                "spring.data.redis.host=127.0.0.1",
                                "spring.data.redis.port=" + redis.socket().getLocalPort(),
                                "management.endpoints.web.exposure.include=health,weir")
                        .run()) {
            Shop shop = app.getBean(Shop.class);
            assertThat(List.of(shop.find(1), shop.find(1), shop.spring(1), shop.spring(1)))
                    .containsExactly(1, 1, 2, 2);
            shop.change(1);
            assertThat(List.of(shop.find(1), shop.spring(1))).containsExactly(3, 4);

            shop.logIn();
            shop.logIn();
            assertThatExceptionOfType(RateLimitExceededException.class)
                    .isThrownBy(shop::logIn)
                    .satisfies(
                            refusal -> assertThat(refusal.decision().degraded()).isFalse());
            app.getBean(RateLimiters.class).resetAll();
            shop.logIn();

            assertThat(app.getBean(HealthEndpoint.class).health().getStatus()).isEqualTo(Status.UP);
            assertThat(app.getBean(MeterRegistry.class)
                            .get("weir.limit.decisions")
                            .tag("outcome", "allowed")
                            .functionCounter()
                            .count())
                    .isEqualTo(3);
            assertThat(app.getBean(WeirEndpoint.class)
                            .report("memory", null, null)
                            .getStatus())
                    .isEqualTo(404);
            assertThatIllegalStateException()
                    .isThrownBy(() -> app.getBean(Keyspace.class).scan("*").count())
                    .withMessageContaining("weir.redis.enabled is false");
            redis.configureBlocking(false);
            assertThat(redis.accept()).isNull();
        }
    }
}
