package dev.weir.actuate.internal;

import dev.weir.internal.redis.PrimaryStatus;
import dev.weir.internal.redis.RedisGateway;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Publishes the latency and the breakers of Weir's connection. Addresses come and go, so none is a tag. */
public record RedisMeters(RedisGateway gateway) implements MeterBinder {

    private static final String BREAKERS = "weir.redis.breakers";
    private static final String DESCRIPTION = "Redis primaries, by the state of their breaker";

    @Override
    public void bindTo(MeterRegistry registry) {
        Timer latency = Timer.builder("weir.redis.latency")
                .description("Round trips to Redis, answered or timed out. Concurrent calls share one")
                .register(registry);
        gateway.onRoundTrip(nanos -> latency.record(nanos, TimeUnit.NANOSECONDS));
        Meters meters = new Meters(registry, Tags.empty());
        meters.with("state", "closed").gauge(BREAKERS, gateway, redis -> closed(redis.primaries()), DESCRIPTION);
        meters.with("state", "open").gauge(BREAKERS, gateway, redis -> open(redis.primaries()), DESCRIPTION);
    }

    private static double closed(List<PrimaryStatus> primaries) {
        return (double) primaries.stream().filter(PrimaryStatus::available).count();
    }

    /** Knowing no primary at all is an outage too, and must fire the same alert. */
    private static double open(List<PrimaryStatus> primaries) {
        return Math.max(primaries.size(), 1) - closed(primaries);
    }
}
