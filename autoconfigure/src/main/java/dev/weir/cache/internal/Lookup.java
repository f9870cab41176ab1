package dev.weir.cache.internal;

import dev.weir.cache.internal.Flight.Outcome;
import dev.weir.cache.internal.Read.Verdict;
import dev.weir.cache.internal.Store.Mode;
import java.util.Arrays;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One call for one key, after the local level has missed: join a flight, read Redis, wait for a lease, load, fill. Its
 * steps run one after another, each on the call's executor.
 */
final class Lookup {

    private static final long FIRST_POLL_MILLIS = 4;
    private static final long LONGEST_POLL_MILLIS = 50;
    /** The load that a caller finds, and one that takes over from it. */
    private static final int MOST_LOADS_AWAITED = 2;

    private final Query query;
    private final Loader loader;
    private final View view;
    private final NamedCache cache;
    private final Engine engine;
    private final Executor executor;
    private final Address address;
    private final Flight.Key key;
    private final long deadlineNanos;
    /** Present only if it is read-write, or has invalidated something. */
    private final @Nullable Transaction transaction;

    private @Nullable Flight leading;
    private boolean outage;
    private boolean retried;
    private long pollMillis = FIRST_POLL_MILLIS;
    private byte @Nullable [] holder;
    private int holders;

    Lookup(Query query, Loader loader) {
        this.query = query;
        this.loader = loader;
        this.view = query.view;
        this.cache = view.cache();
        this.engine = cache.engine;
        this.executor = loader.execution().executor();
        this.address = query.address();
        this.key = new Flight.Key(address.key(), view.shape());
        this.deadlineNanos = System.nanoTime() + cache.policy().loadWait().toNanos();
        this.transaction = Transaction.joinIfWriting(engine);
    }

    CompletableFuture<Result> run() {
        if (loader.isReentrant(key)) {
            return loader.load(key);
        }
        if (transaction != null) {
            // A load on another thread would leave the transaction, so an asynchronous call is not cached in one.
            return transaction.covers(address) || !(executor instanceof CallerThread) ? bypass() : read(Mode.FENCE);
        }
        if (cache.policy().isLocal()) {
            return fly();
        }
        // With no local level each caller must see Redis for itself, so only misses share a flight.
        return then(engine.store.read(view, address, Mode.PEEK), peek -> {
            outage = peek.verdict() == Verdict.OUTAGE;
            boolean usable = peek.verdict() == Verdict.FOUND && !cache.policy().isDue(peek.ageMillis());
            return usable ? serve(peek) : fly();
        });
    }

    private CompletableFuture<Result> fly() {
        long joinableUntil = System.nanoTime() + cache.policy().loadWait().toNanos();
        Flight mine = new Flight(view, key, engine.stamps.take(engine.layout.watched(address)), joinableUntil);
        Flight flight = mine.takeOffOrJoin();
        if (!flight.equals(mine)) {
            return then(flight.await(deadlineNanos), outcome -> follow(flight, outcome));
        }
        leading = mine;
        return read(Mode.LEASE).whenComplete((result, failure) -> mine.land(Outcome.UNSTORED));
    }

    private CompletableFuture<Result> follow(Flight flight, Outcome outcome) {
        outage |= outcome.outage();
        Copy copy = outcome.copy();
        if (copy != null && flight.view.equals(view) && copy.carries(query.tags) && copy.isIntact()) {
            if (!cache.policy().isLocal() && !outcome.outage()) {
                return read(Mode.FENCE);
            }
            cache.stats().localHits.increment();
            return Result.of(copy.value()).now();
        }
        // Once only: under a stream of invalidations, each flight would serve no one but its leader.
        if (outcome.retry() && !retried) {
            retried = true;
            return fly();
        }
        return read(Mode.FENCE);
    }

    private CompletableFuture<Result> read(Mode mode) {
        if (outage) {
            return load(Read.outage(address, engine.stamps.take(engine.layout.watched(address)), 0));
        }
        return then(engine.store.read(view, address, mode), this::act);
    }

    private CompletableFuture<Result> act(Read read) {
        if (transaction != null && transaction.covers(read.address())) {
            return bypass();
        }
        return switch (read.verdict()) {
            case FOUND -> serve(read);
            case BUSY -> waitsFor(read) ? then(pause(), done -> read(Mode.RETRY)) : read(Mode.FENCE);
            default -> load(read);
        };
    }

    /** A busy node whose loads store nothing takes the lease again before a waiter has seen it free. */
    private boolean waitsFor(Read busy) {
        if (!Arrays.equals(holder, busy.holder())) {
            holder = busy.holder();
            holders++;
        }
        return holders <= MOST_LOADS_AWAITED && System.nanoTime() - deadlineNanos < 0;
    }

    private CompletableFuture<Result> serve(Read read) {
        Copy copy = view.decode(read);
        if (copy == null) {
            return then(engine.store.readIgnoringEntry(view, address, Mode.FENCE), this::act);
        }
        cache.stats().redisHits.increment();
        query.remember(copy);
        land(new Outcome(copy, true, false));
        return Result.of(copy.value()).now();
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private CompletableFuture<Result> load(Read claimed) {
        outage = claimed.verdict() == Verdict.OUTAGE;
        if (claimed.remainingMillis() > 0) {
            // A refresh: nobody else is to wait for it.
            land(new Outcome(view.decode(claimed), true, false));
        }
        Future<?> renewal = claimed.verdict() == Verdict.LEASED ? Renewal.start(view, claimed) : Futures.DONE;
        Filling filling = new Filling(query, claimed);
        return then(
                        loader.load(key),
                        result -> result.error() == null
                                ? finish(filling, result)
                                : recover(filling, result, result.error()))
                .whenComplete((result, failure) -> {
                    renewal.cancel(false);
                    if (failure != null) {
                        engine.store.release(view, claimed, false);
                    }
                });
    }

    private CompletableFuture<Result> finish(Filling filling, Result result) {
        return filling.store(result.value(), loader.unless(), transaction).thenApply(outcome -> {
            land(outcome);
            return result;
        });
    }

    private CompletableFuture<Result> recover(Filling filling, Result result, Throwable error) {
        return then(filling.fallback(error), older -> {
            Copy copy = older == null ? null : view.decode(older);
            // A leader who was cancelled says nothing about the method.
            land(new Outcome(null, error instanceof CancellationException, outage));
            if (copy == null) {
                return result.now();
            }
            filling.servedStale(error);
            return Result.of(copy.value()).now();
        });
    }

    private CompletableFuture<Result> bypass() {
        cache.stats().uncached(CacheStats.Uncached.TRANSACTION).increment();
        return loader.load(key);
    }

    private void land(Outcome outcome) {
        if (leading != null) {
            leading.land(outcome);
        }
    }

    private CompletableFuture<?> pause() {
        long millis = pollMillis;
        pollMillis = Math.min(LONGEST_POLL_MILLIS, 2 * millis);
        return new CompletableFuture<Boolean>().completeOnTimeout(true, millis, TimeUnit.MILLISECONDS);
    }

    private <T extends @Nullable Object> CompletableFuture<Result> then(
            CompletableFuture<T> before, Function<T, CompletableFuture<Result>> step) {
        return before.thenComposeAsync(step, executor);
    }
}
