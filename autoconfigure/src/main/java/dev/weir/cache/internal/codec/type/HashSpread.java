package dev.weir.cache.internal.codec.type;

import dev.weir.cache.internal.codec.UnfitException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Watches the keys that go into one large set or map. Filling it takes time in the square of those with one hash code. */
public final class HashSpread {
    /** A set of no more members than this needs no watching. */
    public static final int MAX_EQUAL = 2_000;

    private static final int SLOT_BITS = 12;

    private final int[] slots = new int[1 << SLOT_BITS];
    private int keys;

    /** Takes the next key of a container that has {@code size} already, and returns the watch to pass with the one after. */
    static @Nullable HashSpread watch(@Nullable HashSpread spread, int size, TypeCodec codec, @Nullable Object key) {
        // A hash table sorts colliding keys that are all text, or all numbers of one class.
        if (size < MAX_EQUAL || (codec instanceof ScalarCodec && (key instanceof String || key instanceof Number))) {
            return spread;
        }
        HashSpread started = spread != null ? spread : new HashSpread();
        started.add(key);
        return started;
    }

    /** Each slot may also hold several times its even share of the keys. */
    public void add(@Nullable Object key) {
        int slot = (Objects.hashCode(key) * 0x9E3779B9) >>> (Integer.SIZE - SLOT_BITS);
        if (++slots[slot] > MAX_EQUAL + (++keys >> (SLOT_BITS - 2))) {
            throw new UnfitException("has more than " + MAX_EQUAL + " members with one hash code");
        }
    }
}
