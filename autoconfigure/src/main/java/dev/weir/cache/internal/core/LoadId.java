package dev.weir.cache.internal.core;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Identifies the load of one entry, so that a load which asks for its own entry does not wait for itself. */
record LoadId(NamedCache cache, String key, String shape) {

    private static final ThreadLocal<List<LoadId>> RUNNING = ThreadLocal.withInitial(ArrayList::new);

    boolean isRunningOnThisThread() {
        return RUNNING.get().contains(this);
    }

    <T> T run(Function<Object, T> load) {
        List<LoadId> running = RUNNING.get();
        running.add(this);
        try {
            return load.apply(this);
        } finally {
            running.remove(running.size() - 1);
        }
    }
}
