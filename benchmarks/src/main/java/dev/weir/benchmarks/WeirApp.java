package dev.weir.benchmarks;

import dev.weir.limit.Decision;
import dev.weir.limit.Limit;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** A Boot application with Weir on its default settings and the actuator's meters on. */
final class WeirApp implements AutoCloseable {

    private final ConfigurableApplicationContext context;

    WeirApp(int port, Class<?> bean, String... properties) {
        this(port, List.of(bean), properties);
    }

    WeirApp(int port, List<Class<?>> beans, String... properties) {
        context = new SpringApplicationBuilder(AutoConfigured.class)
                .sources(beans.toArray(Class<?>[]::new))
                .web(WebApplicationType.NONE)
                .bannerMode(Banner.Mode.OFF)
                .properties("spring.application.name=bench")
                .properties(properties)
                // An argument outranks the environment, which may name somebody's real server.
                .run("--spring.data.redis.url=redis://" + PlainRedis.HOST + ":" + port);
        peekInRedis(bean(RateLimiters.class).of("probe", Limit.of("1/1s")), "probe");
    }

    /** Peeks until it is Redis that answers. */
    static Decision peekInRedis(RateLimiter limiter, String key) {
        for (int attempt = 0; attempt < 200; attempt++) {
            Decision state = limiter.peek(key);
            if (!state.degraded()) {
                return state;
            }
            LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
        }
        throw new IllegalStateException("Weir cannot reach Redis");
    }

    <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    /** The sum of the counters of this name and tag. Throws if there is none. */
    long counted(String name, String tag, String value) {
        return (long) bean(MeterRegistry.class).get(name).tag(tag, value).meters().stream()
                .mapToDouble(counter -> counter.measure().iterator().next().getValue())
                .sum();
    }

    @Override
    public void close() {
        context.close();
    }

    @EnableAutoConfiguration
    static class AutoConfigured {}
}
