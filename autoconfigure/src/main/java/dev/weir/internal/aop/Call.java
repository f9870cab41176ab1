package dev.weir.internal.aop;

import dev.weir.internal.caller.CallerView;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * What expressions can see of one call.
 *
 * @param caller null to look for the caller on the thread that evaluates
 * @param context the subscriber's, for an expression that gives a {@code Mono}
 */
@SuppressWarnings("ArrayRecordComponent") // The invocation's own array: a copy per call would buy nothing.
public record Call(
        @Nullable Object[] arguments,
        @Nullable CallerView caller,
        ContextView context,
        @Nullable Object result,
        @Nullable Throwable error) {

    /** For the injected API, which has no method. */
    public static final Call NO_ARGUMENTS = new Call(new Object[0]);

    public Call(@Nullable Object[] arguments) {
        this(arguments, null, Context.empty());
    }

    public Call(@Nullable Object[] arguments, @Nullable CallerView caller, ContextView context) {
        this(arguments, caller, context, null, null);
    }

    /** What a path rule's {@code finalCost} sees, in the place of a result. */
    public record Response(int status, Map<String, String> headers) {}

    /**
     * Returns this call with {@code #result} or {@code #item}, taken out of any {@code Optional}, and {@code #error}.
     */
    public Call finished(@Nullable Object value, @Nullable Throwable thrown) {
        return new Call(arguments, caller, context, value instanceof Optional<?> o ? o.orElse(null) : value, thrown);
    }
}
