package dev.weir.actuate.internal;

import dev.weir.internal.async.Futures;
import dev.weir.internal.config.Names;
import dev.weir.limit.internal.engine.DecisionEvents;
import dev.weir.limit.internal.engine.LimitEngine;
import dev.weir.limit.internal.model.LimitStats;
import dev.weir.limit.internal.model.LimitStats.Outcome;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.registry.LimitRegistry;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.concurrent.atomic.LongAdder;

/** Publishes the counts that each limit keeps anyway, so a call does no work for its meters. */
public record LimitMeters(LimitRegistry limits, DecisionEvents events, LimitEngine engine) implements MeterBinder {

    private static final String PERMITS = "Permits that calls were charged, or got back";

    @Override
    public void bindTo(MeterRegistry registry) {
        new Meters(registry, Tags.empty())
                .counter(
                        "weir.limit.events.dropped",
                        events.dropped(),
                        "Decisions that a listener missed because it was too far behind");
        limits.onEach(limit -> bind(limit, new Meters(registry, Tags.of("limit", limit.name()))));
    }

    private void bind(NamedLimit limit, Meters meters) {
        LimitStats stats = limit.stats();
        for (Outcome outcome : Outcome.values()) {
            Meters ofOutcome = meters.with("outcome", Names.kebab(outcome));
            ofOutcome.counter(
                    "weir.limit.decisions", stats, all -> (double) all.count(outcome), "Calls that a limit decided");
            stats.onEachTier((tier, decisions) -> ofOutcome
                    .with("tier", tier)
                    .counter(
                            "weir.limit.tier.decisions",
                            decisions,
                            ofTier -> (double) ofTier.count(outcome),
                            "Calls decided on one tier"));
        }
        meters.with("change", "charged")
                .counter("weir.limit.permits", stats, all -> (double) all.permitsCharged(), PERMITS);
        meters.with("change", "refunded").counter("weir.limit.permits", stats.permitsRefunded, PERMITS);
        meters.timer(
                "weir.limit.waits",
                stats,
                all -> all.waits.sum(),
                all -> all.waitNanos.doubleValue(),
                "Waits for permits that have ended");
        meters.gauge("weir.limit.calls.waiting", stats.waiting, LongAdder::doubleValue, "Calls that wait for permits");
        meters.gauge(
                "weir.limit.calls.active",
                stats.inProgress,
                LongAdder::doubleValue,
                "Calls in progress under a concurrency bound");
        meters.gauge(
                "weir.limit.overrides",
                limit,
                named -> LimitViews.overrides(named).size(),
                "Overrides in force, on all nodes");
        meters.gauge("weir.limit.blocks", limit, this::blocks, "Keys that are blocked, on all nodes");
    }

    /** Asks Redis, but only about a limit that may have blocks. It gives NaN in an outage. */
    private double blocks(NamedLimit limit) {
        return limit.looksForBlocks()
                ? Futures.join(
                        engine.blocks(limit).handle((blocks, failure) -> failure == null ? blocks.size() : Double.NaN))
                : 0;
    }
}
