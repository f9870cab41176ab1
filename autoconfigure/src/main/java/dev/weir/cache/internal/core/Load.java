package dev.weir.cache.internal.core;

import io.micrometer.observation.Observation;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * One run of the code behind a cache. Cached calls inside it are traced under it, do not wait for the entry that it loads,
 * and get no local copy that is older than it.
 */
public final class Load {

    /** Identifies the entry. */
    record Id(String key, String shape, NamedCache cache) {}

    /** Where Micrometer keeps the current observation in a Reactor context. */
    static final String OBSERVATION_KEY = "micrometer.observation";

    private static final ThreadLocal<List<Load>> RUNNING = ThreadLocal.withInitial(List::of);

    private final @Nullable Id id;
    private final Observation observation;
    private final List<Load> enclosing;
    private final long startedNanos = System.nanoTime();
    private volatile boolean outdated;

    /** A batch has no id. */
    Load(@Nullable Id id, Observation observation, List<Load> enclosing) {
        this.id = id;
        this.observation = observation;
        this.enclosing = enclosing;
    }

    /** Returns the loads that a call with this Reactor context, on this thread, is a part of. */
    static List<Load> around(ContextView context) {
        if (context.isEmpty()) {
            return RUNNING.get();
        }
        List<Load> all = new ArrayList<>(RUNNING.get());
        context.forEach((key, value) -> {
            if (key instanceof Load load) {
                all.add(load);
            }
        });
        return all;
    }

    /** Returns the {@link System#nanoTime()} at which the last of them started. */
    static long lastStart(List<Load> loads) {
        long last = Long.MIN_VALUE;
        for (int i = 0; i < loads.size(); i++) {
            last = Math.max(last, loads.get(i).startedNanos);
        }
        return last;
    }

    boolean loads(Id entry) {
        return entry.equals(id);
    }

    void outdate() {
        outdated = true;
        enclosing.forEach(Load::outdate);
    }

    /** Whether a cached call inside it got a value that could not be stored, as it may be out of date. */
    boolean isOutdated() {
        return outdated;
    }

    /** Runs a part of the load on this thread. */
    public <T extends @Nullable Object> T run(Supplier<T> part) {
        List<Load> before = RUNNING.get();
        RUNNING.set(
                before.isEmpty()
                        ? List.of(this)
                        : Stream.concat(before.stream(), Stream.of(this)).toList());
        Observation.Scope scope = observation.isNoop() ? Observation.Scope.NOOP : observation.openScope();
        try (scope) {
            return part.get();
        } finally {
            RUNNING.set(before);
        }
    }

    /** What a subscription that is part of the load must have in its context. */
    public ContextView context() {
        Context context = Context.of(this, true);
        return observation.isNoop() ? context : context.put(OBSERVATION_KEY, observation);
    }
}
