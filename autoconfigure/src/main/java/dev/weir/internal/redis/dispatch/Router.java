package dev.weir.internal.redis.dispatch;

import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.connection.Deadlines;
import dev.weir.internal.redis.connection.Monitor;
import dev.weir.internal.redis.connection.Node;
import dev.weir.internal.redis.connection.RedisErrors;
import dev.weir.internal.redis.connection.Request;
import dev.weir.internal.redis.topology.Topology;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Sends scripts to the primary that owns their slot, and follows a Cluster's redirects. A script is sent again only
 * after a reply which proves that it did not run, and never after its deadline.
 */
public record Router(Topology topology, Monitor monitor, Deadlines deadlines, CallReporter reporter) {

    private static final Duration PAUSE = Duration.ofMillis(10);
    private static final int REDIRECTS_WITHOUT_PAUSE = 3;

    /** Runs a script in a round trip of its own. */
    public CompletableFuture<List<Object>> run(Script script, List<String> keys, List<byte[]> args) {
        return start(script, keys, args, this::send);
    }

    /** Starts a call's deadline and hands it to the sender, unless its breaker is open. */
    CompletableFuture<List<Object>> start(
            Script script, List<String> keys, List<byte[]> args, Consumer<ScriptCall> sender) {
        int slot = keys.isEmpty() ? 0 : topology.slot(keys.get(0));
        RuntimeException problem = topology.problem(slot);
        if (problem != null) {
            return CompletableFuture.failedFuture(problem);
        }
        ScriptCall call = new ScriptCall(script, slot, keys, args, reporter);
        deadlines.watch(call);
        sender.accept(call);
        return call;
    }

    Batch startBatch(Script script, List<ScriptCall> calls) {
        Batch batch = Batch.of(script, calls, reporter);
        deadlines.watch(batch);
        return batch;
    }

    void send(ScriptCall call) {
        Node owner = topology.owner(call.slot);
        if (owner == null) {
            call.completeExceptionally(topology.whyNoOwner());
        } else {
            send(call, owner, false, false);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void send(ScriptCall call, Node to, boolean inFull, boolean asking) {
        if (call.isDone()) {
            return;
        }
        call.sentTo = to;
        long start = System.nanoTime();
        to.send(Request.script(call.script, inFull, call.keys, call.args), asking)
                .whenComplete((reply, failure) -> {
                    String error = failure == null ? null : RedisErrors.reply(failure);
                    if (failure == null) {
                        to.answered(System.nanoTime() - start);
                        call.complete(reply);
                    } else if (error == null || !retry(call, to, error)) {
                        call.completeExceptionally(RedisErrors.translate(failure, call.script));
                    }
                    if (failure == null || error != null) {
                        reporter.answered(System.nanoTime() - start);
                    }
                });
    }

    private boolean retry(ScriptCall call, Node from, String error) {
        if (error.startsWith("NOSCRIPT")) {
            send(call, from, true, false);
        } else if (call instanceof Batch batch && Batch.mayConcernOneCall(error)) {
            batch.split().forEach(this::send);
        } else if (error.startsWith("TRYAGAIN")) {
            monitor.after(PAUSE, () -> send(call));
        } else if (topology.slots() > 1 && (error.startsWith("ASK ") || error.startsWith("MOVED "))) {
            redirect(call, from, error);
        } else {
            return false;
        }
        return true;
    }

    private void redirect(ScriptCall call, Node from, String error) {
        boolean ask = error.startsWith("ASK ");
        int colon = error.lastIndexOf(':');
        String host = error.substring(error.lastIndexOf(' ') + 1, colon);
        Node target = topology.primary(from.address().announced(host, Integer.parseInt(error.substring(colon + 1))));
        if (!ask) {
            topology.moved(call.slot, target);
        }
        // ASKING covers one command, so there is no second chance to send the script's text.
        Runnable follow = () -> send(call, target, ask, ask);
        if (++call.redirects > REDIRECTS_WITHOUT_PAUSE) {
            monitor.after(PAUSE, follow);
        } else {
            follow.run();
        }
    }
}
