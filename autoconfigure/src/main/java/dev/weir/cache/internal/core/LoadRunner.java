package dev.weir.cache.internal.core;

import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Result;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.util.context.ContextView;

/** Starts one cache's loads, which it counts and observes. */
record LoadRunner(NamedCache cache, Supplier<ObservationRegistry> observations) {

    /** Call it on the caller's thread. The load may start on another. */
    @Nullable
    Observation parent(ContextView context) {
        Observation subscribed = context.getOrDefault(Load.OBSERVATION_KEY, null);
        return subscribed != null ? subscribed : observations.get().getCurrentObservation();
    }

    /** If a cached call inside the load may have been out of date, {@code outdated} runs before the future completes. */
    <V> CompletableFuture<Result<V>> start(
            Load.@Nullable Id id,
            int keys,
            Origin origin,
            Runnable outdated,
            @Nullable Observation parent,
            Function<Load, CompletableFuture<Result<V>>> code) {
        Observation observation = Observation.createNotStarted("weir.cache.load", observations.get());
        if (!observation.isNoop()) {
            observation
                    .parentObservation(parent)
                    .contextualName("load " + cache.name())
                    .lowCardinalityKeyValue("cache", cache.name())
                    .start();
        }
        Load load = new Load(id, observation, origin.loads());
        return cache.stats()
                .countLoad(keys, () -> Futures.start(() -> load.run(() -> code.apply(load))))
                .whenComplete((result, failure) -> {
                    Throwable error = failure != null ? Futures.cause(failure) : result.error();
                    if (error != null) {
                        observation.error(error);
                    }
                    observation.stop();
                    if (load.isOutdated()) {
                        outdated.run();
                    }
                });
    }
}
