package dev.weir.cache.internal.tx;

import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.Targets;
import dev.weir.cache.internal.model.Writers;
import dev.weir.internal.async.Futures;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * An {@code @Invalidates} method that has not ended. It may have written already, so the calls that it makes must not
 * be served the entries that it is going to invalidate.
 */
final class RunningWrite {

    private static final ThreadLocal<@Nullable RunningWrite> INNERMOST = new ThreadLocal<>();

    private final Changes.Parts application;
    private final @Nullable RunningWrite outer;
    private final List<InvalidationTarget> expected;
    private final Targets skipped;

    /** See {@link Write#guard} for the two lists. */
    RunningWrite(
            Changes.Parts application,
            ContextView context,
            List<InvalidationTarget> expected,
            List<InvalidationTarget> possible) {
        this.application = application;
        this.outer = around(context);
        this.expected = expected;
        this.skipped = new Targets(application.layout());
        skipped.add(expected);
        skipped.add(possible);
    }

    /** Returns the innermost write that a call with this Reactor context, on this thread, is a part of. */
    static @Nullable RunningWrite around(ContextView context) {
        RunningWrite onThread = INNERMOST.get();
        return onThread != null ? onThread : context.getOrDefault(RunningWrite.class, null);
    }

    /** Runs the method on this thread. It gets what a subscription to its result must have in its context. */
    <T> T run(Function<ContextView, T> method) {
        RunningWrite before = INNERMOST.get();
        INNERMOST.set(this);
        try {
            return method.apply(Context.of(RunningWrite.class, this));
        } finally {
            INNERMOST.set(before);
        }
    }

    /** Whether this write, or one around it, is going to invalidate the entry. */
    boolean reaches(EntryAddress address) {
        return skipped.reach(address) || (outer != null && outer.reaches(address));
    }

    /** Sends the invalidations that are known so far. They are sent again when the method ends. */
    CompletableFuture<?> invalidateEarly() {
        CompletableFuture<?> sent =
                expected.isEmpty() ? Futures.DONE : application.invalidator().invalidate(expected, Writers.ANY);
        return outer == null ? sent : CompletableFuture.allOf(sent, outer.invalidateEarly());
    }
}
