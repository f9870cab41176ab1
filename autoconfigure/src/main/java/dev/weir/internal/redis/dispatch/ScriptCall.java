package dev.weir.internal.redis.dispatch;

import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.Traffic;
import dev.weir.internal.redis.connection.Primary;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One run of a script, and the future of its reply. */
class ScriptCall extends CompletableFuture<List<Object>> {
    final TimedScript script;
    final Traffic traffic;
    final int slot;
    final List<String> keys;
    final List<byte[]> args;

    /** The server that it waits for, or was last sent to. */
    volatile Primary primary;

    /**
     * False while it is queued, and for a call inside a batch. A timeout counts as a round trip only if this is true.
     */
    volatile boolean sent;

    int redirects;

    /** Roughly the microseconds that it keeps Redis busy, beyond a usual call. */
    long workMicros;

    private final CallReporter reporter;
    private volatile boolean retrying;

    ScriptCall(
            TimedScript script,
            Traffic traffic,
            int slot,
            Primary primary,
            List<String> keys,
            List<byte[]> args,
            CallReporter reporter) {
        this.script = script;
        this.traffic = traffic;
        this.slot = slot;
        this.primary = primary;
        this.keys = keys;
        this.args = args;
        this.reporter = reporter;
    }

    /** Returns when its server last answered any call. The call does not time out until one timeout after that. */
    long lastAnswer() {
        return retrying ? Long.MIN_VALUE : primary.link(traffic).pace().lastAnswer();
    }

    /**
     * Gives the call a fixed deadline. An answer normally extends it, and each TRYAGAIN or redirect is an answer, so
     * the call would otherwise keep itself alive by retrying.
     */
    void markRetrying() {
        retrying = true;
    }

    /** Reports an outage first, so that a caller who sees the failure also sees it in the health check and the log. */
    @Override
    public final boolean completeExceptionally(Throwable failure) {
        if (!isDone() && failure instanceof RedisUnavailableException outage) {
            reporter.unavailable(primary, sent, outage);
        }
        return super.completeExceptionally(failure);
    }
}
