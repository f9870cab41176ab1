package dev.weir.internal.redis.dispatch;

import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.SharedScript;
import dev.weir.internal.redis.connection.Node;
import dev.weir.internal.redis.topology.Topology;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;

/**
 * Shares round trips among the calls of one script, in one queue per slot.
 *
 * <p>A call leaves at once while its queue has fewer than {@link #MOST_IN_FLIGHT} round trips under way. Otherwise it
 * waits, and the next reply makes room for all who wait to leave together. With a single round trip in flight, a call
 * would wait for most of it and then for its own, which doubles the latency on a slow network. To a server
 * that is near, that wait is short, and one round trip at a time makes for larger batches and less work.
 */
public final class ScriptBatcher implements SharedScript {

    private static final Script ONE = Script.of(ScriptBatcher.class, "call-one.lua");
    private static final Script MANY = Script.of(ScriptBatcher.class, "call-many.lua");

    public static final int MOST_IN_FLIGHT = 3;
    public static final int MOST_CALLS_IN_BATCH = 128;
    private static final int MOST_BYTES_IN_BATCH = 256 * 1024;
    /** A batch counts each call's keys and arguments in a byte. A larger call travels alone. */
    private static final int MOST_KEYS_OR_ARGS = 255;

    private final Router router;
    private final Topology topology;
    private final Script one;
    private final Script many;
    private final AtomicReferenceArray<SlotQueue> queues;
    private final AtomicInteger waitingInAllQueues = new AtomicInteger();

    public ScriptBatcher(Router router, Topology topology, Script script) {
        this.topology = topology;
        this.router = router;
        this.one = script.followedBy(ONE);
        this.many = script.followedBy(MANY);
        this.queues = new AtomicReferenceArray<>(topology.slots());
    }

    @Override
    public CompletableFuture<List<Object>> run(List<String> keys, List<byte[]> args) {
        return router.start(one, keys, args, this::enqueue);
    }

    private void enqueue(ScriptCall call) {
        if (call.keys.size() > MOST_KEYS_OR_ARGS || call.args.size() > MOST_KEYS_OR_ARGS) {
            router.send(call);
            return;
        }
        if (queues.get(call.slot) == null) {
            queues.compareAndSet(call.slot, null, new SlotQueue());
        }
        queues.get(call.slot).enter(call);
    }

    private final class SlotQueue {

        private final Queue<ScriptCall> waiting = new ArrayDeque<>(1);
        private int inFlight;

        void enter(ScriptCall call) {
            Node owner = topology.owner(call.slot);
            int mostInFlight = owner != null && owner.isNear() ? 1 : MOST_IN_FLIGHT;
            boolean leaves;
            synchronized (this) {
                leaves = inFlight < mostInFlight;
                if (leaves) {
                    inFlight++;
                } else if (waitingInAllQueues.get() < Node.MOST_UNANSWERED) {
                    waitingInAllQueues.incrementAndGet();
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

        /** Sends a batch, and the next if that fails at once. It loops, as a long queue would overflow the stack. */
        @SuppressWarnings("FutureReturnValueIgnored")
        private void depart(List<ScriptCall> first) {
            for (List<ScriptCall> calls = first; !calls.isEmpty(); calls = next()) {
                ScriptCall sent = calls.size() == 1 ? calls.get(0) : router.startBatch(many, calls);
                router.send(sent);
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

        /** Takes the next batch after a round trip has ended. If no call waits, one fewer round trip is in flight. */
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
            waitingInAllQueues.addAndGet(waiting.size() - before);
            if (calls.isEmpty()) {
                inFlight--;
            }
            return calls;
        }
    }
}
