package dev.weir.cache.internal.remote;

import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.local.Stamps.Watch;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The store's answer about one entry. */
@SuppressWarnings("ArrayRecordComponent") // The arrays are Redis's replies, which nothing changes or compares.
public sealed interface Read {

    /**
     * An entry that has not been invalidated. It has expired if {@code remainingMillis} is 0 or less.
     *
     * @param held the entry itself, where the store is this JVM's memory and there are no bytes
     */
    record Stored(
            byte[] bytes,
            long ageMillis,
            long remainingMillis,
            @Nullable LocalEntry<?> held) {
        public Stored(byte[] bytes, long ageMillis, long remainingMillis) {
            this(bytes, ageMillis, remainingMillis, null);
        }

        public boolean holds(byte[] value) {
            return Arrays.equals(bytes, valueOffset(), bytes.length, value, 0, value.length);
        }

        /** Where the value starts, after the header's line. */
        public int valueOffset() {
            int offset = 0;
            while (bytes[offset] != '\n') {
                offset++;
            }
            return offset + 1;
        }
    }

    /** Began before the store was asked. Its address also has any tags that only the stored entry named. */
    Watch watch();

    default @Nullable Stored stored() {
        return null;
    }

    /** There is an entry to serve. */
    record Hit(Watch watch, Stored stored) implements Read {}

    /** There is at most an expired entry, and the caller cannot fill it: it only peeked, or Redis is full. */
    record Miss(Watch watch, @Nullable Stored stored) implements Read {}

    /** The caller is to load, and has the fence that lets it fill. If it also has the lease, other nodes wait for it. */
    record Claimed(
            Watch watch,
            @Nullable Stored stored,
            byte[] fence,
            @Nullable String lease) implements Read {}

    /** Another load has the lease, whose token is {@code holder}. */
    record Busy(Watch watch, byte[] holder) implements Read {}

    /** Redis did not answer. */
    record Unavailable(Watch watch) implements Read {}
}
