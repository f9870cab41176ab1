package dev.weir.cache.internal;

import dev.weir.cache.internal.Read.Verdict;
import dev.weir.cache.internal.Store.Mode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One call of an {@code each} method. It takes a fence for every missing id but no lease: two batches that overlap
 * would otherwise wait for each other.
 */
final class BatchLookup {

    /** So many ids share round trips. The rest follow, so that a long list is not taken for a slow Redis. */
    private static final int IDS_AT_ONCE = 256;

    private static final class Item {
        final @Nullable Object id;
        final Query query;

        @Nullable
        Read read;

        @Nullable
        Object value;

        boolean found;

        Item(@Nullable Object id, Query query) {
            this.id = id;
            this.query = query;
        }

        Filling filling() {
            return new Filling(query, Objects.requireNonNull(read));
        }

        void answer(@Nullable Object answer) {
            value = answer;
            found = true;
        }
    }

    private final View view;
    private final Engine engine;
    private final Each each;
    private final @Nullable Object[] arguments;
    private final Loader loader;
    private final Executor executor;
    private final List<Item> items = new ArrayList<>();
    private final Map<@Nullable Object, @Nullable Object> unasked = new LinkedHashMap<>();
    private final @Nullable Transaction transaction;
    /** Partitions that are left alone for the rest of the call, so that an outage costs it one timeout. */
    private final Set<Integer> unavailable = ConcurrentHashMap.newKeySet();

    BatchLookup(
            View view,
            Each each,
            @Nullable Object[] arguments,
            Function<@Nullable Object, Query> queryOfKey,
            Loader loader) {
        this.view = view;
        this.engine = view.cache().engine;
        this.each = each;
        this.arguments = arguments;
        this.loader = loader;
        this.executor = loader.execution().executor();
        this.transaction = Transaction.joinIfWriting(engine);
        for (Object id : each.ids(arguments)) {
            items.add(new Item(id, queryOfKey.apply(each.keyOf(arguments, id))));
        }
    }

    CompletableFuture<Result> run() {
        for (Item item : items) {
            Copy copy = item.query.localHit();
            if (copy != null) {
                item.answer(copy.value());
            }
        }
        List<Item> unknown = missing();
        // A load on another thread would leave the transaction, so an asynchronous call is not cached in one.
        if (unknown.isEmpty() || (transaction != null && !(executor instanceof CallerThread))) {
            return load();
        }
        return inTurn(unknown, 0, this::read).thenComposeAsync(done -> load(), executor);
    }

    private CompletableFuture<?> read(Item item) {
        Address address = item.query.address();
        if (isBypassed(address)) {
            return Futures.DONE;
        }
        if (unavailable.contains(address.partition())) {
            item.read = Read.outage(address, null, 0);
            return Futures.DONE;
        }
        return engine.store
                .read(view, address, Mode.FENCE_OR_REFRESH)
                .thenComposeAsync(read -> accept(item, read), executor);
    }

    private CompletableFuture<Boolean> accept(Item item, Read read) {
        if (read.verdict() == Verdict.OUTAGE) {
            unavailable.add(read.address().partition());
        }
        if (isBypassed(read.address())) {
            return CompletableFuture.completedFuture(true);
        }
        item.read = read;
        if (read.verdict() == Verdict.FOUND) {
            Copy copy = view.decode(read);
            if (copy == null) {
                return engine.store
                        .readIgnoringEntry(view, read.address(), Mode.FENCE)
                        .thenComposeAsync(again -> accept(item, again), executor);
            }
            view.cache().stats().redisHits.increment();
            item.query.remember(copy);
            item.answer(copy.value());
        }
        return CompletableFuture.completedFuture(true);
    }

    private CompletableFuture<Result> load() {
        List<Item> missing = missing();
        if (missing.isEmpty()) {
            return assemble().now();
        }
        List<@Nullable Object> ids = new ArrayList<>();
        missing.forEach(item -> ids.add(item.id));
        return loader.loadMany(each.withIds(arguments, ids), ids.size())
                .thenComposeAsync(
                        result -> result.error() == null
                                ? finish(missing, result)
                                : recover(missing, result, result.error()),
                        executor);
    }

    private CompletableFuture<Result> finish(List<Item> missing, Result result) {
        Map<@Nullable Object, Item> byId = new HashMap<>();
        missing.forEach(item -> byId.put(item.id, item));
        if (result.value() instanceof Map<?, ?> loaded) {
            loaded.forEach((id, value) -> {
                Item item = byId.get(id);
                if (item == null) {
                    unasked.put(id, value);
                } else {
                    item.answer(value);
                }
            });
        }
        // A method that answers "A" under "a" has not said that "A" has no value.
        boolean absenceIsKnown = result.value() != null && unasked.isEmpty();
        List<Item> storable = missing.stream()
                .filter(item -> item.read != null && (item.found || absenceIsKnown))
                .toList();
        return inTurn(storable, 0, this::store).thenApplyAsync(done -> assemble(), executor);
    }

    private CompletableFuture<?> store(Item item) {
        Read read = Objects.requireNonNull(item.read);
        if (unavailable.contains(read.address().partition()) || read.claim() == null) {
            view.cache().stats().uncached(CacheStats.Uncached.REDIS_UNAVAILABLE).increment();
            return Futures.DONE;
        }
        Predicate<@Nullable Object> unless = item.found ? loader.unless() : none -> declinesAbsence();
        return item.filling().store(item.value, unless, transaction).thenAccept(outcome -> {
            if (outcome.outage()) {
                unavailable.add(read.address().partition());
            }
        });
    }

    /** The method gave no null, so an {@code unless} that cannot take one is no mistake. */
    private boolean declinesAbsence() {
        try {
            return loader.unless().test(null);
        } catch (RuntimeException needsAValue) {
            return true;
        }
    }

    /** Serves older entries only if every missing id has one: a map with gaps would say that those ids have no value. */
    private CompletableFuture<Result> recover(List<Item> missing, Result result, Throwable error) {
        if (missing.stream().anyMatch(item -> item.read == null || item.read.entry() == null)) {
            return result.now();
        }
        AtomicBoolean hopeless = new AtomicBoolean();
        Function<Item, CompletableFuture<?>> step =
                item -> hopeless.get() ? Futures.DONE : fallBack(item, error, hopeless);
        return inTurn(missing, 0, step)
                .thenApplyAsync(done -> hopeless.get() ? result : stale(missing, error), executor);
    }

    private CompletableFuture<?> fallBack(Item item, Throwable error, AtomicBoolean hopeless) {
        Consumer<@Nullable Read> answer = older -> {
            Copy copy = older == null ? null : view.decode(older);
            if (copy == null) {
                hopeless.set(true);
            } else {
                item.answer(copy.value());
            }
        };
        return item.filling().fallback(error).thenAcceptAsync(answer, executor);
    }

    private Result stale(List<Item> served, Throwable error) {
        served.forEach(item -> item.filling().servedStale(error));
        return assemble();
    }

    private Result assemble() {
        Map<@Nullable Object, @Nullable Object> map = each.newMap(items.size());
        for (Item item : items) {
            if (item.value != null) {
                map.put(item.id, item.value);
            }
        }
        unasked.forEach(map::putIfAbsent);
        return Result.of(map);
    }

    private List<Item> missing() {
        return items.stream().filter(item -> !item.found).toList();
    }

    private boolean isBypassed(Address address) {
        return transaction != null && transaction.covers(address);
    }

    private CompletableFuture<?> inTurn(List<Item> all, int from, Function<Item, CompletableFuture<?>> step) {
        int to = Math.min(all.size(), from + IDS_AT_ONCE);
        CompletableFuture<?> these =
                Futures.all(all.subList(from, to).stream().map(step).toList());
        return to == all.size() ? these : these.thenComposeAsync(done -> inTurn(all, to, step), executor);
    }
}
