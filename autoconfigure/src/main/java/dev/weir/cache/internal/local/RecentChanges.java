package dev.weir.cache.internal.local;

import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.Writers;
import dev.weir.internal.config.Durations;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * When this node last heard of a change to each key, cache, scope and tag. It is the local twin of the marks in Redis.
 * Targets share a fixed number of slots, so an answer may be later than the truth, but never earlier.
 *
 * <p>All times are {@link System#nanoTime()}.
 */
public final class RecentChanges {

    /** Earlier than anything that this JVM can ask about. */
    public static final long LONG_AGO = System.nanoTime() - Durations.NEVER.toNanos();

    private static final int SLOT_BITS = 16;

    /**
     * The last change in one slot.
     *
     * @param previous the last change by another writer, as a put is not overtaken by its own writer's changes
     * @param othersInSlot the last change to any other target of this slot
     */
    private record Change(int idHash, long nanos, String writer, long previous, long othersInSlot) {}

    private final KeyLayout layout;
    private final AtomicReferenceArray<@Nullable Change> slots = new AtomicReferenceArray<>(1 << SLOT_BITS);

    public RecentChanges(KeyLayout layout) {
        this.layout = layout;
    }

    /** Returns the last change to the entry or to one of its versions that is not the writer's own. */
    public long last(EntryAddress address, String writer) {
        long last = LONG_AGO;
        for (String id : layout.targetIds(address)) {
            last = Math.max(last, last(id, writer));
        }
        return last;
    }

    /**
     * Whether a put by hand has been overtaken by another such put. It must then keep that value, and not empty the
     * key. {@code put.lua} has the same rule.
     */
    public boolean yieldsToPut(String id, String writer, long sinceNanos) {
        Change change = slots.get(slotOf(id));
        return change != null
                && change.idHash == id.hashCode()
                && last(id, writer) > sinceNanos
                && Writers.isByHand(writer)
                && (change.writer.equals(Writers.PUT) || change.writer.equals(writer));
    }

    /**
     * Notes a change. Call it only under the lock of {@link Stamps}.
     *
     * @param calledNanos when a put by hand was called, so that one called earlier cannot replace it; else
     *     {@link #LONG_AGO}
     */
    void record(String id, String writer, long calledNanos) {
        Change before = slots.get(slotOf(id));
        long others = before == null ? LONG_AGO : before.idHash == id.hashCode() ? before.othersInSlot : before.nanos;
        long previous = Math.max(last(id, writer), calledNanos);
        slots.set(slotOf(id), new Change(id.hashCode(), System.nanoTime(), writer, previous, others));
    }

    private long last(String id, String writer) {
        Change change = slots.get(slotOf(id));
        if (change == null) {
            return LONG_AGO;
        }
        if (change.idHash != id.hashCode()) {
            return change.othersInSlot;
        }
        return Writers.owns(writer, change.writer) ? change.previous : change.nanos;
    }

    private static int slotOf(String id) {
        return (id.hashCode() * 0x9e3779b9) >>> (Integer.SIZE - SLOT_BITS);
    }
}
