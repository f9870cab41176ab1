package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.Scope;
import dev.weir.cache.internal.tx.Write;
import dev.weir.cache.internal.tx.Writes;
import dev.weir.internal.async.Futures;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.util.context.ContextView;

/**
 * The evictions and puts of one call through Spring's interceptor. Spring makes them one by one, and they are sent
 * together.
 */
final class CallWrite {
    /**
     * One cache that the call writes to.
     *
     * @param key null for all its entries
     * @param known false if the key is not known yet, so that all the entries stand in for it
     */
    record Written(CoreCache cache, @Nullable Object key, boolean known) {}

    /** Those whose methods are running on this thread. */
    private static final ThreadLocal<List<CallWrite>> RUNNING = ThreadLocal.withInitial(ArrayList::new);

    private @Nullable Write write;

    /** The keys that were known before the method, which are evicted if it throws. */
    private List<InvalidationTarget> expected = List.of();

    /** The {@code beforeInvocation} evictions, which are repeated after the method. */
    private final List<InvalidationTarget> evictedFirst = new ArrayList<>();

    private volatile long beganNanos = System.nanoTime();

    /**
     * Takes the entries of a put on this thread. A method that has evicted them with {@code beforeInvocation} is
     * refilling its cache, so that eviction is not repeated.
     */
    static void notePut(Supplier<List<InvalidationTarget>> put) {
        RUNNING.get().forEach(call -> call.spare(put));
    }

    private synchronized void spare(Supplier<List<InvalidationTarget>> put) {
        evictedFirst.removeIf(evicted -> put.get().stream()
                .anyMatch(entry ->
                        evicted.isEntry() ? evicted.equals(entry) : Objects.equals(evicted.cache(), entry.cache())));
    }

    /** A {@code @CachePut} yields to any change from now on. The call's own guard and evictions came earlier. */
    void methodStarts() {
        beganNanos = System.nanoTime();
        RUNNING.get().add(this);
    }

    void methodEnds() {
        RUNNING.get().remove(this);
    }

    /** See {@link Write#guard}. */
    CompletableFuture<?> guard(
            List<Written> written, Function<CoreCache, Scope> scopes, SpringMethod method, ContextView context) {
        List<InvalidationTarget> known = new ArrayList<>();
        List<InvalidationTarget> possible = new ArrayList<>();
        for (Written each : written) {
            (each.known() ? known : possible).addAll(each.cache().targetsOf(scopes.apply(each.cache()), each.key()));
        }
        Write begun = written.get(0).cache().writes().begin(context);
        synchronized (this) {
            write = begun;
            expected = known;
        }
        return begun.guard(known, possible, method.kind().mayBlock(), method.suspends());
    }

    synchronized void evictAgainAfterMethod(List<InvalidationTarget> targets) {
        evictedFirst.addAll(targets);
    }

    void evict(Writes writes, List<InvalidationTarget> targets, ContextView context) {
        afterMethod(writes, context).invalidate(targets);
    }

    void put(CoreKey entry, @Nullable Object value, ContextView context) {
        entry.cache().putResult(entry.key(), value, afterMethod(entry.cache().writes(), context), beganNanos);
    }

    private synchronized Write afterMethod(Writes writes, ContextView context) {
        if (write == null) {
            write = writes.begin(context);
        }
        repeatEvictions(write);
        return write;
    }

    private void repeatEvictions(Write open) {
        open.invalidate(evictedFirst);
        evictedFirst.clear();
    }

    /** Spring evicts nothing if the method throws, although it may have written first. */
    synchronized CompletableFuture<?> end(@Nullable Throwable error) {
        if (write == null) {
            return Futures.DONE;
        }
        repeatEvictions(write);
        if (error != null) {
            write.invalidate(expected);
        }
        return write.end(error);
    }
}
