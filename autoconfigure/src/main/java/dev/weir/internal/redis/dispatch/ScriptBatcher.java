package dev.weir.internal.redis.dispatch;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.RedisUnavailableException.Reason;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.SharedScript;
import dev.weir.internal.redis.Traffic;
import dev.weir.internal.redis.connection.Primary;
import dev.weir.internal.redis.connection.ServerLink;
import dev.weir.internal.redis.dispatch.SendQueue.Trip;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Shares round trips among the calls of one script, as the {@link SendQueue} of each primary groups them. */
public final class ScriptBatcher implements SharedScript {
    private static final Script ONE = Script.of(ScriptBatcher.class, "call-one.lua");
    private static final Script MANY = Script.of(ScriptBatcher.class, "call-many.lua");

    private final Router router;
    private final Traffic traffic;
    private final TimedScript one;
    private final TimedScript many;
    private final LoadingCache<Primary, SendQueue> queues;

    public ScriptBatcher(Router router, Script script, Traffic traffic) {
        this.router = router;
        this.traffic = traffic;
        this.one = TimedScript.of(script, ONE);
        this.many = TimedScript.of(script, MANY);
        this.queues = Caffeine.newBuilder().weakKeys().executor(Runnable::run).build(primary -> new SendQueue(traffic));
    }

    @Override
    public CompletableFuture<List<Object>> run(List<String> keys, List<byte[]> args, long workMicros) {
        return router.start(one, traffic, keys, args, call -> enqueue(call, workMicros));
    }

    private void enqueue(ScriptCall call, long workMicros) {
        SendQueue queue = queues.get(call.primary);
        if (queue.isFull()) {
            call.completeExceptionally(new RedisUnavailableException(
                    Reason.OVERLOAD, SendQueue.MOST_WAITING + " calls are already waiting for Redis"));
            return;
        }
        ServerLink link = call.primary.link(traffic);
        call.workMicros = workMicros;
        depart(queue.add(call, link.pace().isNear()), queue, link);
    }

    /** It loops, as a long queue of round trips that fail at once would overflow the stack. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private void depart(@Nullable Trip first, SendQueue queue, ServerLink link) {
        for (Trip next = first; next != null; next = queue.next(link.pace().isNear())) {
            Trip trip = next;
            ScriptCall sent = trip.calls().size() == 1 ? trip.calls().get(0) : router.startBatch(many, trip.calls());
            router.send(sent);
            if (sent.isDone()) {
                end(trip, sent, queue);
                deliver(sent);
            } else {
                // The next batch leaves before this one's callers are woken, so Redis works in the meantime.
                sent.whenComplete((reply, failure) -> {
                    end(trip, sent, queue);
                    depart(queue.next(link.pace().isNear()), queue, link);
                    deliver(sent);
                });
            }
        }
    }

    private static void end(Trip trip, ScriptCall sent, SendQueue queue) {
        List<Object> reply = sent.isCompletedExceptionally() ? List.of() : sent.join();
        queue.ended(
                trip,
                SendQueue.workOf(reply),
                sent instanceof Batch batch && !reply.isEmpty() ? batch.leftOver(reply) : List.of());
    }

    private static void deliver(ScriptCall sent) {
        if (sent instanceof Batch batch) {
            batch.deliver();
        }
    }
}
