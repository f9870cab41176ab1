package dev.weir.web.internal;

import dev.weir.internal.async.Futures;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** What must happen when one response has ended: final costs are settled, and permits released. */
public final class ResponseEnd {

    private final List<Supplier<CompletableFuture<?>>> actions = new ArrayList<>();
    private boolean ended;

    /** Returns false, and keeps nothing, if the response has ended. */
    public synchronized boolean add(Supplier<CompletableFuture<?>> action) {
        return !ended && actions.add(action);
    }

    /** Runs the actions, the first time only. They never fail. */
    public CompletableFuture<?> run() {
        synchronized (this) {
            if (ended || actions.isEmpty()) {
                ended = true;
                return Futures.DONE;
            }
            ended = true;
        }
        return Futures.all(actions.stream().map(Supplier::get).toList());
    }
}
