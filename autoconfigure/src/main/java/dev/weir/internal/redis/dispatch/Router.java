package dev.weir.internal.redis.dispatch;

import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.RedisUnavailableException.Reason;
import dev.weir.internal.redis.Traffic;
import dev.weir.internal.redis.connection.Connector;
import dev.weir.internal.redis.connection.Monitor;
import dev.weir.internal.redis.connection.Primary;
import dev.weir.internal.redis.connection.RedisErrors;
import dev.weir.internal.redis.connection.Request;
import dev.weir.internal.redis.connection.ServerLink;
import dev.weir.internal.redis.topology.Topology;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * Sends scripts to the primary that owns their slot, and follows a Cluster's redirects. A script is sent again only
 * after a reply which proves that it did not run, and never after its deadline.
 *
 * @param withoutTime set once Redis has refused a script's {@code TIME}. All then use {@code time-by-expiry.lua}
 */
public record Router(Topology topology, Connector connector, CallReporter reporter, AtomicBoolean withoutTime) {
    private static final Duration PAUSE = Duration.ofMillis(10);
    private static final int REDIRECTS_WITHOUT_PAUSE = 3;

    /** A reply of about 64 KB or more is large. This is that size as {@link SendQueue#workOf} counts it. */
    private static final long LARGE_REPLY_WORK = 256;

    public Router(Topology topology, Connector connector, CallReporter reporter) {
        this(topology, connector, reporter, new AtomicBoolean());
    }

    /** Starts a call's deadline and hands it to the sender, unless its breaker is open. */
    CompletableFuture<List<Object>> start(
            TimedScript script, Traffic traffic, List<String> keys, List<byte[]> args, Consumer<ScriptCall> sender) {
        int slot = keys.isEmpty() ? 0 : connector.sharding().slot(keys.get(0));
        Primary owner = topology.owner(slot);
        if (owner == null) {
            return CompletableFuture.failedFuture(topology.whyNoOwner());
        }
        RuntimeException problem = owner.link(traffic).problem();
        if (problem != null) {
            return CompletableFuture.failedFuture(problem);
        }
        ScriptCall call = new ScriptCall(script, traffic, slot, owner, keys, args, reporter);
        connector.deadlines().watch(call, call::lastAnswer);
        sender.accept(call);
        return call;
    }

    Batch startBatch(TimedScript script, List<ScriptCall> calls) {
        Batch batch = Batch.of(script, calls, reporter);
        connector.deadlines().watch(batch, batch::lastAnswer);
        return batch;
    }

    void send(ScriptCall call) {
        send(call, Objects.requireNonNullElse(topology.owner(call.slot), call.primary), false, false);
    }

    /**
     * Makes one attempt.
     *
     * @param inFull whether to send the script's text, and not its digest
     * @param asking whether to send {@code ASKING} first, which a server needs for a slot that it is still importing
     */
    @SuppressWarnings("FutureReturnValueIgnored")
    private void send(ScriptCall call, Primary to, boolean inFull, boolean asking) {
        if (call.isDone()) {
            return;
        }
        call.primary = to;
        call.sent = true;
        ServerLink link = to.link(call.traffic);
        long start = System.nanoTime();
        long sentAt = connector.deadlines().now();
        link.send(request(call, inFull), asking).whenComplete((reply, failure) -> {
            String error = failure == null ? null : RedisErrors.reply(failure);
            if (failure != null && error == null) {
                call.completeExceptionally(RedisErrors.translate(failure, call.script));
                return;
            }
            long nanos = System.nanoTime() - start;
            link.pace().answered(nanos, sentAt, error == null && SendQueue.workOf(reply) >= LARGE_REPLY_WORK);
            if (error == null) {
                call.complete(reply);
            } else {
                refused(call, error, failure);
            }
            reporter.answered(nanos);
        });
    }

    private Request request(ScriptCall call, boolean inFull) {
        return withoutTime.get()
                ? call.script.withoutTime(
                        inFull, call.keys, call.args, connector.sharding().keyPrefix())
                : Request.script(call.script.byTime(), inFull, call.keys, call.args);
    }

    /** Sends again where the error proves that the script did not run, and another try can work. */
    private void refused(ScriptCall call, String error, Throwable failure) {
        boolean spansSlots = connector.sharding().noticeIn(error, call.keys);
        if (error.startsWith("NOSCRIPT")) {
            send(call, call.primary, true, false);
        } else if (TimedScript.lacksTime(error)) {
            if (withoutTime.compareAndSet(false, true)) {
                Monitor.LOG.info("Scripts may not call TIME, so they read Redis's clock from a key's expiry: " + error);
            }
            send(call);
        } else if (call instanceof Batch batch && Batch.mayConcernOneCall(error)) {
            batch.split().forEach(this::send);
        } else if (spansSlots) {
            call.completeExceptionally(new RedisUnavailableException(Reason.CROSS_SLOT, error));
        } else if (error.startsWith("TRYAGAIN")) {
            pause(call, () -> send(call));
        } else if (connector.sharding().isCluster() && (error.startsWith("ASK ") || error.startsWith("MOVED "))) {
            redirect(call, error);
        } else {
            call.completeExceptionally(RedisErrors.translate(failure, call.script));
        }
    }

    private void redirect(ScriptCall call, String error) {
        boolean ask = error.startsWith("ASK ");
        int colon = error.lastIndexOf(':');
        String host = error.substring(error.lastIndexOf(' ') + 1, colon);
        Primary target =
                topology.primary(call.primary.address().announced(host, Integer.parseInt(error.substring(colon + 1))));
        if (!ask) {
            topology.moved(call.slot, target);
        }
        // After ASK, send the script's text. If the server lacked its digest, the retry would come without ASKING and
        // be redirected back.
        Runnable follow = () -> send(call, target, ask, ask);
        if (++call.redirects > REDIRECTS_WITHOUT_PAUSE) {
            pause(call, follow);
        } else {
            follow.run();
        }
    }

    /** Waits before the next attempt, while a slot is between two servers. */
    private void pause(ScriptCall call, Runnable again) {
        call.markRetrying();
        connector.monitor().after(PAUSE, again);
    }
}
