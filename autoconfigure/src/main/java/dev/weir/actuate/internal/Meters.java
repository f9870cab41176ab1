package dev.weir.actuate.internal;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;

/** Registers meters that read an object when they are scraped, under some tags. */
record Meters(MeterRegistry registry, Tags tags) {

    Meters with(String tag, String value) {
        return new Meters(registry, tags.and(tag, value));
    }

    void counter(String name, LongAdder count, String description) {
        counter(name, count, LongAdder::doubleValue, description);
    }

    <T> void counter(String name, T source, ToDoubleFunction<T> count, String description) {
        FunctionCounter.builder(name, source, count)
                .description(description)
                .tags(tags)
                .register(registry);
    }

    <T> void gauge(String name, T source, ToDoubleFunction<T> value, String description) {
        Gauge.builder(name, source, value).description(description).tags(tags).register(registry);
    }

    <T> void timer(String name, T source, ToLongFunction<T> count, ToDoubleFunction<T> nanos, String description) {
        FunctionTimer.builder(name, source, count, nanos, TimeUnit.NANOSECONDS)
                .description(description)
                .tags(tags)
                .register(registry);
    }
}
