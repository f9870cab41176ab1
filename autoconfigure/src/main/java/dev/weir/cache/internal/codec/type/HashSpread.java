package dev.weir.cache.internal.codec.type;

import dev.weir.cache.internal.codec.UnfitException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Refuses a large set or map with too many keys of one hash code, as filling it would take quadratic time. */
public final class HashSpread {
    /** A set of no more members than this need not be counted. */
    public static final int MAX_EQUAL = 2_000;

    private static final int SLOT_BITS = 12;

    private final int[] slots = new int[1 << SLOT_BITS];
    private int keys;

    /**
     * Counts the next key of a container of this size. Returns the counter for the next call, which is null while it is
     * small.
     */
    static @Nullable HashSpread count(@Nullable HashSpread spread, int size, TypeCodec codec, @Nullable Object key) {
        // A hash table sorts colliding keys that are all text, or all numbers of one class.
        if (size < MAX_EQUAL || (codec instanceof ScalarCodec && (key instanceof String || key instanceof Number))) {
            return spread;
        }
        HashSpread started = spread != null ? spread : new HashSpread();
        started.add(key);
        return started;
    }

    /** Keys are counted in slots, by hash code. A slot may hold {@link #MAX_EQUAL}, plus four times its even share. */
    public void add(@Nullable Object key) {
        int slot = (Objects.hashCode(key) * 0x9E3779B9) >>> (Integer.SIZE - SLOT_BITS);
        if (++slots[slot] > MAX_EQUAL + (++keys >> (SLOT_BITS - 2))) {
            throw new UnfitException("has more than " + MAX_EQUAL + " members with one hash code");
        }
    }
}
