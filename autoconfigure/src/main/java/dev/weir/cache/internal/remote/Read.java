package dev.weir.cache.internal.remote;

import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.local.Stamps.Watch;
import dev.weir.cache.internal.model.EntryAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The store's answer about one entry. */
public sealed interface Read {

    /**
     * An entry that has not been invalidated. It has expired if {@code remainingMillis} is 0 or less.
     *
     * @param inRedis its record, where the store is Redis
     * @param held the entry itself, where the store is this JVM's memory
     */
    record Stored(
            long ageMillis,
            long remainingMillis,
            @Nullable EntryRecord inRedis,
            @Nullable LocalEntry<?> held) {}

    /**
     * What Redis gave a load, which only the store reads.
     *
     * @param passedOver the records of the caller's shape that are meant for other callers. The fill keeps them ahead
     *     of its own, where those callers look first
     * @param others the other records, which the fill keeps too
     */
    record Fence(Fetched reply, String token, List<EntryRecord> passedOver, List<EntryRecord> others) {}

    /** Began before the store was asked. Its address also has any tags that only the stored entry named. */
    Watch watch();

    default @Nullable Stored stored() {
        return null;
    }

    /** The address of what was found, with its own tags and tables. */
    default EntryAddress address() {
        Stored stored = stored();
        return stored != null && stored.held() != null ? stored.held().address() : watch().address();
    }

    /** There is an entry to serve. */
    record Hit(Watch watch, Stored stored) implements Read {}

    /** There is at most an expired entry, and the caller cannot fill it: it only peeked, or Redis is full. */
    record Miss(Watch watch, @Nullable Stored stored) implements Read {}

    /**
     * The caller is to load, and may fill. If it has the lease, other nodes wait for it.
     *
     * @param fence null where the store is this JVM's memory, and the watch is the fence
     */
    record Claimed(
            Watch watch,
            @Nullable Stored stored,
            @Nullable Fence fence,
            @Nullable String lease) implements Read {}

    /** Another load has the lease, whose token is {@code holder}. */
    record Busy(Watch watch, String holder) implements Read {}

    /** Redis did not answer. */
    record Unavailable(Watch watch) implements Read {}
}
