package dev.weir.cache.internal.core;

import dev.weir.cache.internal.tx.UnitOfWork;
import io.micrometer.observation.Observation;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * One run of the code behind a cache. Cached calls inside it are traced under it, do not wait for the entry that it
 * loads, and get no local copy that is older than it. It collects the tables that it depends on.
 */
public final class Load {

    /** Identifies the entry that is being loaded. */
    record Id(String key, String shape, NamedCache cache) {}

    /** Where Micrometer keeps the current observation in a Reactor context. */
    static final String OBSERVATION_KEY = "micrometer.observation";

    private static final ThreadLocal<List<Load>> RUNNING = ThreadLocal.withInitial(List::of);

    private final @Nullable Id id;
    private final Observation observation;
    private final List<Load> enclosing;
    private final long startedNanos = System.nanoTime();
    private volatile boolean outdated;

    /** Whether its cache has {@code tables = "auto"}. */
    private final boolean watchesSql;

    private Set<String> tables = Set.of();
    private long tablesSinceNanos = UnitOfWork.NOW;

    /** A batch has no id. */
    Load(@Nullable Id id, Observation observation, List<Load> enclosing, boolean watchesSql) {
        this.watchesSql = watchesSql;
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

    /** Takes the tables of a statement that this thread runs. */
    public static void noteSql(List<String> read) {
        RUNNING.get().forEach(load -> load.addSql(read));
    }

    /** Whether any of them must see the SQL of the calls inside it. */
    static boolean watchSql(List<Load> loads) {
        return !loads.isEmpty() && loads.stream().anyMatch(load -> load.watchesSql || watchSql(load.enclosing));
    }

    private void addSql(List<String> read) {
        if (watchesSql) {
            add(read, UnitOfWork.NOW);
        }
        enclosing.forEach(load -> load.addSql(read));
    }

    /** Takes the tables of a cached call inside it, and when that call's load counts as begun. */
    void inherit(List<String> read, long sinceNanos) {
        add(read, sinceNanos);
        enclosing.forEach(load -> load.inherit(read, sinceNanos));
    }

    private synchronized void add(List<String> read, long sinceNanos) {
        tables = tables.isEmpty() ? new HashSet<>() : tables;
        tables.addAll(read);
        tablesSinceNanos = Math.min(tablesSinceNanos, sinceNanos);
    }

    /** Returns the tables that it has been seen to read so far. */
    synchronized TablesRead tablesSeen() {
        return tables.isEmpty()
                ? TablesRead.NONE
                : new TablesRead(List.copyOf(tables), tablesSinceNanos, UnitOfWork.NOW, true);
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
