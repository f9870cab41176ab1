package dev.weir.actuate.internal;

import dev.weir.internal.config.Names;
import dev.weir.limit.internal.engine.DecisionEvents;
import dev.weir.limit.internal.model.LimitStats.Outcome;
import dev.weir.limit.internal.registry.LimitRegistry;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.concurrent.atomic.LongAdder;

/** Publishes the counts that each limit keeps anyway, so a call does no work for its meters. */
public record LimitMeters(LimitRegistry limits, DecisionEvents events) implements MeterBinder {

    @Override
    public void bindTo(MeterRegistry registry) {
        FunctionCounter.builder("weir.limit.events.dropped", events.dropped(), LongAdder::doubleValue)
                .description("Decisions that a listener missed because it was too far behind")
                .register(registry);
        limits.onEach(limit -> {
            for (Outcome outcome : Outcome.values()) {
                FunctionCounter.builder("weir.limit.decisions", limit.stats().of(outcome), LongAdder::doubleValue)
                        .description("Calls that a limit decided")
                        .tags("limit", limit.name(), "outcome", Names.kebab(outcome))
                        .register(registry);
            }
        });
    }
}
