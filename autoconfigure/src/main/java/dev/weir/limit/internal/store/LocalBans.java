package dev.weir.limit.internal.store;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.weir.limit.internal.decision.KeyedLimit;
import dev.weir.limit.internal.model.EncodedKey;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.rate.Ban;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Blocks in memory: those that Redis has told of, and those that arise without it. It counts as {@code ban.lua} does. */
final class LocalBans {

    private static final int MAX_KEYS = 100_000;

    /** A key weighs as much as this many of its refusals. */
    private static final int KEY_WEIGHT = 10;

    private record State(NamedLimit limit, String key, long ends, List<Long> refusals) {}

    private final Cache<String, State> states = Caffeine.newBuilder()
            .maximumWeight((long) MAX_KEYS * KEY_WEIGHT)
            .<String, State>weigher((id, state) -> KEY_WEIGHT + state.refusals.size())
            .executor(Runnable::run)
            .build();

    /** Returns the time until the key's block ends, or 0. */
    long blockedFor(KeyedLimit key, long now) {
        State state = states.getIfPresent(id(key));
        return state == null ? 0 : Math.max(state.ends - now, 0);
    }

    /** Takes Redis's word for a key's block, or for its absence. */
    void learn(KeyedLimit key, long blockedFor, long now) {
        if (blockedFor > 0) {
            put(key, now + blockedFor, List.of());
        } else if (blockedFor(key, now) > 0) {
            forget(id(key));
        }
    }

    void block(KeyedLimit key, long micros, long now) {
        put(key, now + Math.max(micros, blockedFor(key, now)), List.of());
    }

    void countRefusal(KeyedLimit key, Ban ban, long now) {
        State before = states.getIfPresent(id(key));
        List<Long> refusals = new ArrayList<>(before == null ? List.of() : before.refusals);
        refusals.removeIf(time -> time <= now - ban.periodMicros());
        refusals.add(now);
        if (refusals.size() > ban.after().count()) {
            block(key, ban.durationMicros(), now);
        } else {
            put(key, now, refusals);
        }
    }

    Map<String, Long> blocks(NamedLimit limit, long now) {
        return states.asMap().values().stream()
                .filter(state -> state.limit == limit && state.ends > now)
                .collect(Collectors.toMap(State::key, state -> state.ends - now));
    }

    Set<String> ids() {
        return states.asMap().keySet();
    }

    void forget(String id) {
        states.invalidate(id);
    }

    void forgetAll() {
        states.invalidateAll();
    }

    static String id(KeyedLimit key) {
        return key.limit().redisKey("ban", key.encodedKey());
    }

    private void put(KeyedLimit key, long ends, List<Long> refusals) {
        states.put(id(key), new State(key.limit(), EncodedKey.orNoKey(key.encodedKey()), ends, refusals));
    }
}
