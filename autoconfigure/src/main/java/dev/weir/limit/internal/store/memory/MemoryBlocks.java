package dev.weir.limit.internal.store.memory;

import dev.weir.limit.internal.decision.KeyedLimit;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.model.EncodedKey;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.rate.Ban;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Blocks in memory: those that Redis has told of, and those that arise without it. See {@code ban.lua}. */
record MemoryBlocks(KeyStates states) {

    private static final int REFUSALS_PER_WEIGHT = 10;

    private record Block(NamedLimit limit, String key, long began, long ends, List<Long> refusals, long idleFrom)
            implements KeyStates.State {

        @Override
        public boolean holdsBack() {
            return true;
        }

        @Override
        public int weight() {
            return 1 + refusals.size() / REFUSALS_PER_WEIGHT;
        }
    }

    /** Returns the time until the block ends, or 0. If the clock has stepped back past its start, it runs from now. */
    long blockedFor(String blockKey, long now) {
        if (!(states.get(blockKey) instanceof Block block)) {
            return 0;
        }
        if (block.began <= now + Usage.CLOCK_SLACK) {
            return Math.max(block.ends - now, 0);
        }
        long length = block.ends - block.began;
        states.put(blockKey, new Block(block.limit, block.key, now, now + length, List.of(), now + length));
        return length;
    }

    /** Takes Redis's word for a block, or for its absence. */
    void learn(LimitResult answer, long now) {
        String blockKey = answer.request().blockKey();
        if (answer.isBlocked() || blockedFor(blockKey, now) > 0) {
            put(answer.request().of(), blockKey, now, answer.blockedFor());
        }
    }

    void block(KeyedLimit key, String blockKey, long micros, long now) {
        put(key, blockKey, now, Math.max(micros, blockedFor(blockKey, now)));
    }

    /** Notes a refusal, and blocks the key if that is one more than the ban allows in any one period. */
    void countRefusal(KeyedLimit key, String blockKey, Ban ban, long now) {
        List<Long> refusals = new ArrayList<>(states.get(blockKey) instanceof Block block ? block.refusals : List.of());
        if (!refusals.isEmpty() && refusals.get(refusals.size() - 1) > now + Usage.CLOCK_SLACK) {
            refusals.clear();
        }
        refusals.removeIf(time -> time <= now - ban.periodMicros());
        refusals.add(now);
        if (refusals.size() > ban.after().count()) {
            put(key, blockKey, now, ban.durationMicros());
        } else {
            states.put(
                    blockKey,
                    new Block(
                            key.limit(),
                            EncodedKey.orNoKey(key.encodedKey()),
                            0,
                            0,
                            refusals,
                            now + ban.periodMicros()));
        }
    }

    Map<String, Long> list(NamedLimit limit, long now) {
        Map<String, Long> blocks = new HashMap<>();
        states.holdingBack().forEach(state -> {
            if (state instanceof Block block && block.limit == limit && block.ends > now) {
                blocks.merge(block.key, block.ends - now, Math::max);
            }
        });
        return blocks;
    }

    private void put(KeyedLimit key, String blockKey, long now, long micros) {
        long ends = now + micros;
        states.put(blockKey, new Block(key.limit(), EncodedKey.orNoKey(key.encodedKey()), now, ends, List.of(), ends));
    }
}
