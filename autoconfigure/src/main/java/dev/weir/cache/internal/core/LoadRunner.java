package dev.weir.cache.internal.core;

import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.TableNames;
import dev.weir.cache.internal.model.Tables;
import dev.weir.cache.internal.tx.UnitOfWork;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Result;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.util.context.ContextView;

/** Starts one cache's loads, which it counts and observes. */
record LoadRunner(NamedCache cache, Supplier<ObservationRegistry> observations, Database database) {

    /** A second-level cache may be cleared only after the commit, so it lags as a replica does. */
    private static final long MAPPER_LAG_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private static final List<String> ANY_TABLE = List.of(TableNames.ANY);

    /** Call it on the caller's thread. The load may start on another. */
    @Nullable
    Observation parent(ContextView context) {
        Observation subscribed = context.getOrDefault(Load.OBSERVATION_KEY, null);
        return subscribed != null ? subscribed : observations.get().getCurrentObservation();
    }

    /** Hears how a load has ended, before its future completes. */
    interface Ending {
        /** With {@code outdated}, a cached call inside the load may have been out of date. */
        void accept(boolean outdated, TablesRead tables);
    }

    <V> CompletableFuture<Result<V>> start(
            Load.@Nullable Id id,
            int keys,
            Origin origin,
            CachePolicy policy,
            Ending ending,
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
        boolean watchesSql = policy.tables().auto() && !origin.isPut();
        long beganNanos = origin.beganNanos(policy);
        Supplier<Collection<String>> unseen = watchesSql ? database.beginLoad(origin.unit()) : List::of;
        Load load = new Load(id, observation, origin.loads(), watchesSql);
        return cache.stats()
                .countLoad(keys, () -> Futures.start(() -> load.run(() -> code.apply(load))))
                .whenComplete((result, failure) -> {
                    Throwable error = failure != null ? Futures.cause(failure) : result.error();
                    if (error != null) {
                        observation.error(error);
                    }
                    observation.stop();
                    TablesRead read =
                            tablesOf(load.tablesSeen(), unseen.get(), policy.tables(), watchesSql, beganNanos);
                    if (read.isComplete()) {
                        pass(read.tables(), read.sinceNanos(), origin.loads());
                    }
                    ending.accept(load.isOutdated(), read);
                });
    }

    private TablesRead tablesOf(
            TablesRead seen, Collection<String> unseen, Tables setting, boolean watched, long beganNanos) {
        if (seen.tables().isEmpty() && setting.named().isEmpty()) {
            return watched ? new TablesRead(List.copyOf(unseen), beganNanos, UnitOfWork.NOW, false) : TablesRead.NONE;
        }
        List<String> all = new ArrayList<>(seen.tables());
        all.addAll(unseen);
        Collection<String> inMappers = watched ? database.cachedByMappers() : List.of();
        all.addAll(inMappers);
        all.addAll(database.sourcesOf(setting.named()));
        return new TablesRead(
                TablesRead.bounded(all, watched ? setting.required() : setting.named()),
                Math.min(beganNanos - (inMappers.isEmpty() ? 0 : MAPPER_LAG_NANOS), seen.sinceNanos()),
                watched ? System.nanoTime() : UnitOfWork.NOW,
                true);
    }

    /** The call is served an entry, so the loads around it depend on that entry's tables. */
    void served(EntryAddress entry, List<Load> loads) {
        pass(entry.tables(), UnitOfWork.NOW, loads);
        if (!cache.policy().tables().isOn()) {
            // This value's tables are unknown, so a load on another thread that uses it depends on all.
            database.served(ANY_TABLE);
        }
    }

    private void pass(List<String> tables, long sinceNanos, List<Load> loads) {
        if (!tables.isEmpty()) {
            database.served(tables);
            for (int i = 0; i < loads.size(); i++) {
                loads.get(i).inherit(tables, sinceNanos);
            }
        }
    }
}
