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

    /** Whether it was sent as a round trip of its own. Only then is its timeout recorded as a latency. */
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

    /** Returns when its server last answered any call. A queued call times out only one timeout after that. */
    long lastAnswer() {
        return retrying ? Long.MIN_VALUE : primary.link(traffic).pace().lastAnswer();
    }

    /** Stops the server's answers from extending its deadline. Otherwise each TRYAGAIN would, and it would retry on. */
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
