package dev.weir.internal.redis.dispatch;

import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.connection.Node;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One run of a script, and the future of its reply. */
class ScriptCall extends CompletableFuture<List<Object>> {

    final Script script;
    final int slot;
    final List<String> keys;
    final List<byte[]> args;

    /** Where it was last sent. Null for a call that travels in a batch, or has not left. */
    volatile @Nullable Node sentTo;

    int redirects;

    private final CallReporter reporter;

    ScriptCall(Script script, int slot, List<String> keys, List<byte[]> args, CallReporter reporter) {
        this.script = script;
        this.slot = slot;
        this.keys = keys;
        this.args = args;
        this.reporter = reporter;
    }

    /** Reports an outage before the caller hears of it, also when it is the deadline that ends the call. */
    @Override
    public final boolean completeExceptionally(Throwable failure) {
        if (!isDone() && failure instanceof RedisUnavailableException outage) {
            reporter.unavailable(sentTo, slot, outage);
        }
        return super.completeExceptionally(failure);
    }
}
