package dev.weir.internal.redis;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;

/**
 * Shares round trips among the calls of one script, in one lane per slot.
 *
 * <p>A call leaves at once while its lane has fewer than {@link #MOST_IN_FLIGHT} round trips under way. Otherwise it
 * waits, and the next reply makes room for all who wait to leave together. With a single round trip in flight, a call
 * would wait for most of it and then for its own, which doubles the latency on a slow network. To a server
 * that is near, that wait is short, and one round trip at a time makes for larger batches and less work.
 */
final class Lanes implements SharedScript {

    private static final Script ONE = Script.of(Lanes.class, "call-one.lua");
    private static final Script MANY = Script.of(Lanes.class, "call-many.lua");

    static final int MOST_IN_FLIGHT = 3;
    static final int MOST_CALLS_IN_BATCH = 128;
    private static final int MOST_BYTES_IN_BATCH = 256 * 1024;
    /** A batch counts each call's keys and arguments in a byte. A larger call travels alone. */
    private static final int MOST_KEYS_OR_ARGS = 255;

    private final Router router;
    private final Script one;
    private final Script many;
    private final AtomicReferenceArray<Lane> lanes;
    private final AtomicInteger waitingInAllLanes = new AtomicInteger();

    Lanes(Router router, Script script) {
        this.router = router;
        this.one = script.followedBy(ONE);
        this.many = script.followedBy(MANY);
        this.lanes = new AtomicReferenceArray<>(router.topology.slots());
    }

    @Override
    public CompletableFuture<List<Object>> run(List<String> keys, List<byte[]> args) {
        int slot = router.slot(keys);
        RuntimeException problem = router.topology.problem(slot);
        if (problem != null) {
            return CompletableFuture.failedFuture(problem);
        }
        ScriptCall call = new ScriptCall(router, one, slot, keys, args);
        router.deadlines.watch(call);
        if (keys.size() > MOST_KEYS_OR_ARGS || args.size() > MOST_KEYS_OR_ARGS) {
            call.send();
        } else {
            if (lanes.get(slot) == null) {
                lanes.compareAndSet(slot, null, new Lane());
            }
            lanes.get(slot).enter(call);
        }
        return call;
    }

    private final class Lane {

        private final Queue<ScriptCall> waiting = new ArrayDeque<>(1);
        private int inFlight;

        void enter(ScriptCall call) {
            Node owner = router.topology.owner(call.slot);
            int mostInFlight = owner != null && owner.isNear() ? 1 : MOST_IN_FLIGHT;
            boolean leaves;
            synchronized (this) {
                leaves = inFlight < mostInFlight;
                if (leaves) {
                    inFlight++;
                } else if (waitingInAllLanes.get() < Node.MOST_UNANSWERED) {
                    waitingInAllLanes.incrementAndGet();
                    waiting.add(call);
                    return;
                }
            }
            if (leaves) {
                depart(List.of(call));
            } else {
                call.completeExceptionally(Node.overloaded());
            }
        }

        /** Sends batch after batch for as long as they fail at once, which recursion could not do for a long queue. */
        @SuppressWarnings("FutureReturnValueIgnored")
        private void depart(List<ScriptCall> first) {
            for (List<ScriptCall> calls = first; !calls.isEmpty(); calls = next()) {
                ScriptCall trip = calls.get(0);
                if (calls.size() > 1) {
                    trip = Batch.of(router, many, calls);
                    router.deadlines.watch(trip);
                }
                trip.send();
                ScriptCall sent = trip;
                if (!sent.isDone()) {
                    // The next batch leaves before this one's callers are woken, so Redis works in the meantime.
                    sent.whenComplete((reply, failure) -> {
                        depart(next());
                        deliver(sent);
                    });
                    return;
                }
                deliver(sent);
            }
        }

        private static void deliver(ScriptCall trip) {
            if (trip instanceof Batch batch) {
                batch.deliver();
            }
        }

        /** Takes the calls for the round trip that has become free, or gives that up if there are none. */
        private synchronized List<ScriptCall> next() {
            List<ScriptCall> calls = new ArrayList<>(Math.min(waiting.size(), MOST_CALLS_IN_BATCH));
            int before = waiting.size();
            long bytes = 0;
            while (!waiting.isEmpty() && calls.size() < MOST_CALLS_IN_BATCH && bytes < MOST_BYTES_IN_BATCH) {
                ScriptCall call = waiting.remove();
                if (!call.isDone()) {
                    calls.add(call);
                    for (byte[] arg : call.args) {
                        bytes += arg.length;
                    }
                }
            }
            waitingInAllLanes.addAndGet(waiting.size() - before);
            if (calls.isEmpty()) {
                inFlight--;
            }
            return calls;
        }
    }
}
