package dev.weir.internal.redis.dispatch;

import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.Traffic;
import dev.weir.internal.redis.connection.Primary;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One run of a script, and the future of its reply. */
class ScriptCall extends CompletableFuture<List<Object>> {
    final Script script;
    final Traffic traffic;
    final int slot;
    final List<String> keys;
    final List<byte[]> args;

    /** The server that it waits for, or was last sent to. */
    volatile Primary primary;

    /** False for a call that travels in a batch, or has not left. */
    volatile boolean sent;

    int redirects;

    /** Roughly the microseconds that it keeps Redis busy, beyond a usual call. */
    long workMicros;

    private final CallReporter reporter;
    private volatile boolean turnedAway;

    ScriptCall(
            Script script,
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

    /** Returns the time from which its timeout runs, if that is after it was made. */
    long lastAnswer() {
        return turnedAway ? Long.MIN_VALUE : primary.node(traffic).lastAnswer();
    }

    /** From now on its server's answers buy it no time, as they may be the very ones that tell it to try again. */
    void turnedAway() {
        turnedAway = true;
    }

    /** Reports an outage before the caller hears of it, also when it is the deadline that ends the call. */
    @Override
    public final boolean completeExceptionally(Throwable failure) {
        if (!isDone() && failure instanceof RedisUnavailableException outage) {
            reporter.unavailable(primary, sent, outage);
        }
        return super.completeExceptionally(failure);
    }
}
