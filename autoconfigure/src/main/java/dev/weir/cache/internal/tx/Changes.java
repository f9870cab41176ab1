package dev.weir.cache.internal.tx;

import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.Targets;
import dev.weir.cache.internal.model.Writers;
import dev.weir.cache.internal.remote.Invalidator;
import dev.weir.internal.async.Futures;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What one write, or one transaction, does to the caches. It is sent together, when that ends. */
final class Changes {

    /** Past this, loaded values are not stored and puts become invalidations. */
    private static final int MAX_VALUES = 1_000;

    /** What the changes of one application work with. It also tells apart the applications in one JVM. */
    record Parts(
            KeyLayout layout,
            Invalidator invalidator,
            Repeats repeats,
            BiConsumer<Collection<InvalidationTarget>, CompletableFuture<?>> onInvalidation) {}

    /** A loaded value that waits for the commit. */
    record PendingFill(LocalEntry<?> entry, Supplier<CompletableFuture<?>> send, Runnable dropped) {}

    private final Parts parts;
    private final boolean guardsAll;
    private final Targets invalidations;
    private final Targets guarded;
    private final List<Invalidator.Guard> guards = new ArrayList<>();
    private final Map<String, PendingPut> puts = new LinkedHashMap<>();
    private final Map<EntryAddress, PendingFill> fills = new LinkedHashMap<>();

    /** The entries that hold entities of this transaction, each with whether those have been edited since. */
    private final Map<InvalidationTarget, BooleanSupplier> entities = new HashMap<>();

    /** The token that marks its invalidations, so that they do not count as overtaking its own puts. */
    private @Nullable String writer;

    /** With {@code guardsAll}, each change gets a guard as it is added. */
    Changes(Parts parts, boolean guardsAll) {
        this.parts = parts;
        this.guardsAll = guardsAll;
        this.invalidations = new Targets(parts.layout);
        this.guarded = new Targets(parts.layout);
    }

    /** Completes when Redis has the guard, or has failed to take it. */
    synchronized CompletableFuture<?> guard(Collection<InvalidationTarget> targets) {
        List<InvalidationTarget> more = guarded.add(targets);
        if (!more.isEmpty()) {
            guards.add(parts.invalidator.guard(more));
        }
        return guards.isEmpty() ? Futures.DONE : guards.get(guards.size() - 1).inTime();
    }

    synchronized CompletableFuture<?> allGuards() {
        return Futures.all(guards.stream().map(Invalidator.Guard::inTime).toList());
    }

    synchronized void invalidate(Collection<InvalidationTarget> targets) {
        invalidations.add(targets);
        if (!puts.isEmpty()) {
            Targets latest = new Targets(parts.layout);
            latest.add(targets);
            puts.values().removeIf(put -> latest.reach(put.entry().address()));
        }
        guardIfAll(targets);
    }

    synchronized void put(PendingPut put) {
        EntryAddress address = put.entry().address();
        if (puts.size() + fills.size() < MAX_VALUES) {
            puts.put(address.key(), put);
            guardIfAll(List.of(parts.layout.entry(address)));
        } else {
            invalidate(List.of(parts.layout.entry(address)));
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The commit waits for it.
    private void guardIfAll(Collection<InvalidationTarget> targets) {
        if (guardsAll) {
            guard(targets);
        }
    }

    synchronized void fill(PendingFill fill) {
        if (puts.size() + fills.size() < MAX_VALUES) {
            fills.put(fill.entry.address(), fill);
        } else {
            fill.dropped.run();
        }
    }

    /**
     * Invalidates the entry at the commit if the entities in its value have been edited. Past the bound, it does so
     * anyway.
     */
    synchronized void invalidateIfEdited(EntryAddress address, BooleanSupplier edited) {
        if (entities.size() < MAX_VALUES) {
            entities.putIfAbsent(parts.layout.entry(address), edited);
        } else {
            invalidate(List.of(parts.layout.entry(address)));
        }
    }

    /** Whether it invalidates or puts anything. */
    synchronized boolean isWrite() {
        return !guards.isEmpty();
    }

    /** Whether it invalidates or puts the entry, which its transaction must then neither read nor fill. */
    synchronized boolean reach(EntryAddress address) {
        return puts.containsKey(address.key()) || invalidations.reach(address);
    }

    /** Returns the value that it will store, or null. */
    synchronized @Nullable LocalEntry<?> pending(EntryAddress address) {
        PendingPut put = puts.get(address.key());
        PendingFill fill = reach(address) ? null : fills.get(address);
        LocalEntry<?> entry = put != null ? put.entry() : fill != null ? fill.entry : null;
        return entry != null && entry.address().equals(address) && entry.isValidFor(address.tags()) ? entry : null;
    }

    /** Drops the values, as they may hold what was never committed. A put becomes an invalidation. */
    synchronized void dropValues() {
        fills.values().forEach(fill -> fill.dropped.run());
        fills.clear();
        invalidate(putEntries());
    }

    synchronized void invalidateEdited() {
        invalidate(entities.entrySet().stream()
                .filter(edited -> edited.getValue().getAsBoolean())
                .map(Map.Entry::getKey)
                .toList());
    }

    /** Has a transaction make the invalidations again at its end, as a part of the write may commit only then. */
    synchronized void repeatIn(Changes transaction) {
        transaction.invalidate(invalidations.all());
    }

    /**
     * Call it when an inner transaction ends, while the outer one has uncommitted writes that the values may be made
     * of. Loaded values then wait for the outer commit, and a method's put becomes an invalidation. A put by hand
     * stays.
     */
    synchronized void deferValuesTo(Changes transaction) {
        invalidate(puts.values().stream()
                .filter(put -> !Writers.isByHand(put.writer()))
                .map(put -> parts.layout.entry(put.entry().address()))
                .toList());
        fills.values().forEach(transaction::fill);
        fills.clear();
    }

    /** Hands all to a transaction, which sends it at its end. */
    synchronized void moveTo(Changes transaction) {
        transaction.invalidate(invalidations.take());
        puts.values().forEach(transaction::put);
        puts.clear();
    }

    /** Sends the invalidations, and keeps them to be sent again. */
    synchronized CompletableFuture<?> invalidateEarly() {
        return parts.invalidator.invalidate(invalidations.all(), writer());
    }

    private String writer() {
        if (writer == null) {
            writer = Writers.newToken();
        }
        return writer;
    }

    /**
     * Sends everything, and releases the guards. Puts go before the invalidations, so that their keys are never empty.
     * Only a put that those invalidations would remove goes after them.
     *
     * @param inDoubt whether the write may still take effect later
     */
    synchronized CompletableFuture<?> send(boolean inDoubt) {
        List<CompletableFuture<?>> sent = new ArrayList<>();
        for (PendingFill fill : fills.values()) {
            if (reach(fill.entry.address())) {
                fill.dropped.run();
            } else {
                sent.add(fill.send.get());
            }
        }
        List<PendingPut> before = new ArrayList<>();
        List<PendingPut> after = new ArrayList<>();
        puts.values().forEach(put -> (invalidations.reach(put.entry().address()) ? after : before).add(put));
        boolean outage = false;
        for (Invalidator.Guard guard : guards) {
            outage |= !guard.inTime().getNow(true);
        }
        List<InvalidationTarget> targets = invalidations.take();
        Delivery delivery = new Delivery(
                parts.layout, parts.invalidator, targets, after.isEmpty() ? Writers.ANY : writer(), outage);
        List<Invalidator.Guard> ending = new ArrayList<>(guards);
        fills.clear();
        puts.clear();
        guards.clear();
        guarded.clear();
        CompletableFuture<?> delivered = delivery.send(before, after)
                .whenComplete((done, failure) -> parts.repeats.repeat(
                        inDoubt ? delivery.targets() : List.of(),
                        () -> ending.forEach(guard -> guard.release().run())));
        if (!targets.isEmpty()) {
            parts.onInvalidation.accept(targets, delivered);
        }
        sent.add(delivered);
        return sent.size() == 1 ? delivered : Futures.all(sent);
    }

    private List<InvalidationTarget> putEntries() {
        return puts.values().stream()
                .map(put -> parts.layout.entry(put.entry().address()))
                .toList();
    }
}
