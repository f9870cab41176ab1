package dev.weir.internal.aop;

import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What expressions can see of one call.
 *
 * @param caller null to look for the caller on the thread that evaluates
 */
@SuppressWarnings("ArrayRecordComponent") // The invocation's own array: a copy per call would buy nothing.
public record Call(
        @Nullable Object[] arguments,
        @Nullable Caller caller,
        @Nullable Object result,
        @Nullable Throwable error) {

    /** For the injected API, which has no method. */
    public static final Call NO_ARGUMENTS = new Call(new Object[0]);

    public Call(@Nullable Object[] arguments) {
        this(arguments, null, null, null);
    }

    public Call(@Nullable Object[] arguments, @Nullable Caller caller) {
        this(arguments, caller, null, null);
    }

    /** What a path rule's {@code finalCost} sees, in the place of a result. */
    public record Response(int status, Map<String, String> headers) {}

    /** Returns this call with {@code #result}, taken out of any {@code Optional}, and {@code #error}. */
    public Call finished(@Nullable Object value, @Nullable Throwable thrown) {
        return new Call(arguments, caller, value instanceof Optional<?> o ? o.orElse(null) : value, thrown);
    }
}
