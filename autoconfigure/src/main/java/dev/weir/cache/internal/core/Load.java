package dev.weir.cache.internal.core;

import io.micrometer.observation.Observation;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** One run of the code behind a cache. Code inside it is traced under it, and does not wait for the entry that it loads. */
public final class Load {
    /** Identifies the entry, also as a key in a Reactor context. */
    record Id(String key, String shape, NamedCache cache) {
        boolean encloses(ContextView context) {
            return context.hasKey(this) || RUNNING.get().contains(this);
        }
    }

    /** Where Micrometer keeps the current observation in a Reactor context. */
    static final String OBSERVATION_KEY = "micrometer.observation";

    private static final ThreadLocal<List<@Nullable Id>> RUNNING = ThreadLocal.withInitial(ArrayList::new);

    private final @Nullable Id id;
    private final Observation observation;

    /** A batch has no id. */
    Load(@Nullable Id id, Observation observation) {
        this.id = id;
        this.observation = observation;
    }

    /** Runs a part of the load on this thread. */
    public <T extends @Nullable Object> T run(Supplier<T> part) {
        List<@Nullable Id> running = RUNNING.get();
        running.add(id);
        Observation.Scope scope = observation.isNoop() ? Observation.Scope.NOOP : observation.openScope();
        try (scope) {
            return part.get();
        } finally {
            running.remove(running.size() - 1);
        }
    }

    /** What a subscription that is part of the load must have in its context. */
    public ContextView context() {
        Context context = id == null ? Context.empty() : Context.of(id, true);
        return observation.isNoop() ? context : context.put(OBSERVATION_KEY, observation);
    }
}
