package dev.weir.internal.redis;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One script on its way to the node that owns its slot, and the future of its reply. It is sent again only after a
 * reply which proves that it did not run, and never after its deadline.
 */
class ScriptCall extends CompletableFuture<List<Object>> {

    private static final Duration PAUSE = Duration.ofMillis(10);
    private static final int REDIRECTS_WITHOUT_PAUSE = 3;

    final Script script;
    final int slot;
    final List<String> keys;
    final List<byte[]> args;
    private final Router router;
    private volatile @Nullable Node node;
    private int redirects;

    ScriptCall(Router router, Script script, int slot, List<String> keys, List<byte[]> args) {
        this.router = router;
        this.script = script;
        this.slot = slot;
        this.keys = keys;
        this.args = args;
    }

    /** Sends the call to its slot's owner. */
    final void send() {
        Node owner = router.topology.owner(slot);
        if (owner == null) {
            completeExceptionally(router.topology.whyNoOwner());
        } else {
            send(owner, false, false);
        }
    }

    /** Lets a batch take over after an error which means that no part of it ran. Returns whether it did. */
    boolean splitAfter(String error) {
        return false;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void send(Node to, boolean inFull, boolean asking) {
        if (isDone()) {
            return;
        }
        node = to;
        long start = System.nanoTime();
        to.send(Request.script(script, inFull, keys, args), asking).whenComplete((reply, failure) -> {
            String error = failure == null ? null : RedisErrors.reply(failure);
            if (failure == null) {
                to.answered(System.nanoTime() - start);
                complete(reply);
            } else if (error == null || !retry(to, error)) {
                completeExceptionally(RedisErrors.translate(failure, script));
            }
            if (failure == null || error != null) {
                router.answered(System.nanoTime() - start);
            }
        });
    }

    private boolean retry(Node from, String error) {
        if (error.startsWith("NOSCRIPT")) {
            send(from, true, false);
            return true;
        }
        if (splitAfter(error)) {
            return true;
        }
        if (error.startsWith("TRYAGAIN")) {
            router.monitor.after(PAUSE, this::send);
            return true;
        }
        boolean ask = error.startsWith("ASK ");
        if (router.topology.slots() == 1 || !(ask || error.startsWith("MOVED "))) {
            return false;
        }
        int colon = error.lastIndexOf(':');
        String host = error.substring(error.lastIndexOf(' ') + 1, colon);
        Node target =
                router.topology.primary(from.address.announced(host, Integer.parseInt(error.substring(colon + 1))));
        if (!ask) {
            router.topology.moved(slot, target);
        }
        // ASKING covers one command, so there is no second chance to send the script's text.
        Runnable follow = () -> send(target, ask, ask);
        if (++redirects > REDIRECTS_WITHOUT_PAUSE) {
            router.monitor.after(PAUSE, follow);
        } else {
            follow.run();
        }
        return true;
    }

    @Override
    public final boolean completeExceptionally(Throwable failure) {
        if (!isDone() && failure instanceof RedisUnavailableException outage) {
            router.unavailable(node, slot, outage);
        }
        return super.completeExceptionally(failure);
    }
}
