package dev.weir.internal.redis.dispatch;

import dev.weir.internal.redis.Traffic;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The calls of one script that wait for one server. It decides which leave together, and when.
 *
 * <p>A call leaves at once while its slot has fewer than {@link #MOST_IN_FLIGHT} round trips under way. Otherwise it
 * waits, and the next reply makes room for all who wait to leave together. With a single round trip in flight, a call
 * would wait for most of it and then for its own, which doubles the latency on a slow network. To a server that is
 * near, that wait is short, and one round trip at a time makes for larger batches and less work.
 *
 * <p>Redis runs all that a connection has sent before it turns to the next. So the work in a batch is bounded, and so
 * is the work in flight for all slots together. The rest waits here, where it delays no other client.
 *
 * <ul>
 *   <li>A batch has at most 128 calls and about 1 ms of work, which is 256 KB of arguments or 1,000 permits of sliding
 *       logs. A larger call ends its batch.
 *   <li>{@code call-many.lua} stops once it has read 1 MB, and the calls that are left go first in the next batch. One
 *       value is never split.
 *   <li>About 10 ms of work may be in flight.
 *   <li>50,000 calls may wait, each for 20 timeouts at most. Past either bound a call fails as an overload.
 * </ul>
 */
public final class SendQueue {
    public static final int MOST_IN_FLIGHT = 3;
    public static final int MOST_CALLS_IN_BATCH = 128;
    public static final int MOST_WAITING = 50_000;

    /** Work is an estimate of Redis's time, in microseconds. */
    private static final long MOST_WORK_IN_BATCH = 1_000;

    private static final long MOST_WORK_IN_FLIGHT = 10_000;
    private static final long BYTES_PER_MICROSECOND = 256;

    /** A batch counts each call's keys and arguments in a byte. A larger call travels alone. */
    private static final int MOST_KEYS_OR_ARGS = 255;

    record Trip(Slot slot, List<ScriptCall> calls, long work) {}

    private static final class Slot {
        final int number;
        final Deque<ScriptCall> waiting = new ArrayDeque<>(1);
        int inFlight;
        boolean inLine;

        Slot(int number) {
            this.number = number;
        }
    }

    private final long leastTripWork;
    private final Map<Integer, Slot> slots = new HashMap<>();

    /** The slots that may have a batch to send, which take turns. */
    private final Queue<Slot> line = new ArrayDeque<>();

    private volatile int waiting;
    private long workInFlight;
    private long lastReplyWork;

    SendQueue(Traffic traffic) {
        // The size of a cache's reply is not known beforehand, so few such round trips start together.
        this.leastTripWork = traffic == Traffic.CACHE_READS ? 600 : 30;
    }

    boolean isFull() {
        return waiting >= MOST_WAITING;
    }

    static long workOf(List<?> elements) {
        long bytes = 0;
        for (Object element : elements) {
            bytes += element instanceof byte[] value ? value.length : 0;
        }
        return bytes / BYTES_PER_MICROSECOND;
    }

    /** Adds a call, and returns what {@link #next} does. */
    synchronized @Nullable Trip add(ScriptCall call, boolean near) {
        Slot slot = slots.computeIfAbsent(call.slot, Slot::new);
        slot.waiting.add(call);
        count(1);
        joinLine(slot);
        return next(near);
    }

    /** Returns a round trip that is to start now, or null. */
    synchronized @Nullable Trip next(boolean near) {
        while (workInFlight < MOST_WORK_IN_FLIGHT && !line.isEmpty()) {
            Slot slot = line.remove();
            slot.inLine = false;
            Trip trip = slot.inFlight < (near ? 1 : MOST_IN_FLIGHT) ? take(slot) : null;
            if (trip != null) {
                slot.inFlight++;
                workInFlight += trip.work;
                joinLine(slot);
                return trip;
            }
            forgetIfIdle(slot);
        }
        return null;
    }

    /** Makes room after a round trip. The calls that it left over are the next to go. */
    synchronized void ended(Trip trip, long replyWork, List<ScriptCall> leftOver) {
        for (int i = leftOver.size() - 1; i >= 0; i--) {
            trip.slot.waiting.addFirst(leftOver.get(i));
        }
        count(leftOver.size());
        lastReplyWork = replyWork;
        workInFlight -= trip.work;
        trip.slot.inFlight--;
        joinLine(trip.slot);
        forgetIfIdle(trip.slot);
    }

    private @Nullable Trip take(Slot slot) {
        List<ScriptCall> calls = new ArrayList<>(Math.min(slot.waiting.size(), MOST_CALLS_IN_BATCH));
        int before = slot.waiting.size();
        long work = 0;
        boolean closed = false;
        while (!closed && !slot.waiting.isEmpty() && (calls.isEmpty() || !travelsAlone(slot.waiting.element()))) {
            ScriptCall call = slot.waiting.remove();
            if (!call.isDone()) {
                calls.add(call);
                work += call.workMicros + workOf(call.args);
                closed = calls.size() == MOST_CALLS_IN_BATCH || work >= MOST_WORK_IN_BATCH || travelsAlone(call);
            }
        }
        count(slot.waiting.size() - before);
        return calls.isEmpty() ? null : new Trip(slot, calls, work + Math.max(leastTripWork, lastReplyWork));
    }

    private static boolean travelsAlone(ScriptCall call) {
        return call.keys.size() > MOST_KEYS_OR_ARGS || call.args.size() > MOST_KEYS_OR_ARGS;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Its callers hold the lock.
    private void count(int change) {
        waiting += change;
    }

    private void joinLine(Slot slot) {
        if (!slot.inLine && !slot.waiting.isEmpty()) {
            slot.inLine = true;
            line.add(slot);
        }
    }

    private void forgetIfIdle(Slot slot) {
        if (slot.inFlight == 0 && slot.waiting.isEmpty()) {
            slots.remove(slot.number);
        }
    }
}
