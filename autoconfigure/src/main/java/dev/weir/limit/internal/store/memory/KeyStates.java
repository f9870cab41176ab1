package dev.weir.limit.internal.store.memory;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One state for each Redis key, in bounded memory. Times are microseconds since the epoch.
 *
 * <p>It holds 100,000 budgets and blocks that are spent or blocked, and 100,000 others. Four entries of a sliding log,
 * or ten refusals towards a ban, count as one more. A state that is pushed out starts afresh.
 */
final class KeyStates {

    private static final int MAX_WEIGHT = 100_000;

    interface State {

        /** Returns when it can be dropped: when its budget is full again, or its block has ended. */
        long idleFrom();

        /** Returns whether it holds a caller back, as a spent budget or a block does. */
        boolean holdsBack();

        /** Returns its size in memory, where a state of a few numbers is 1. */
        int weight();
    }

    /** These are kept apart, so that a flood of other keys does not push them out. */
    private final Cache<String, State> holdingBack = bounded();

    private final Cache<String, State> others = bounded();

    private static Cache<String, State> bounded() {
        return Caffeine.newBuilder()
                .maximumWeight(MAX_WEIGHT)
                .<String, State>weigher((key, state) -> state.weight())
                .executor(Runnable::run)
                .build();
    }

    @Nullable
    State get(String key) {
        State state = others.getIfPresent(key);
        return state != null ? state : holdingBack.getIfPresent(key);
    }

    void put(String key, State state) {
        if ((state.holdsBack() ? holdingBack : others).asMap().put(key, state) == null) {
            (state.holdsBack() ? others : holdingBack).invalidate(key);
        }
    }

    void remove(String key) {
        holdingBack.invalidate(key);
        others.invalidate(key);
    }

    Stream<State> holdingBack() {
        return holdingBack.asMap().values().stream();
    }

    /** Removes the states that are idle at this time. One that is replaced meanwhile stays. */
    void removeIdle(long now) {
        Stream.of(holdingBack, others)
                .forEach(states -> states.asMap().values().removeIf(state -> state.idleFrom() <= now));
    }
}
