package dev.weir.internal.redis;

import dev.weir.internal.async.Futures;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Redis did not serve a call: it is unreachable, slow, full, loading or no longer a primary. The script may still have
 * run. It is expected in bulk, so it has no stack trace.
 */
public final class RedisUnavailableException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    /** Creates an exception that says what is wrong. */
    public RedisUnavailableException(String message) {
        super(message, null, false, false);
    }

    /** Returns whether a call failed in an outage, which callers carry on through. Any other failure is thrown. */
    public static boolean isOutage(@Nullable Throwable failure) {
        if (failure != null && !(Futures.cause(failure) instanceof RedisUnavailableException)) {
            ReflectionUtils.rethrowRuntimeException(Futures.cause(failure));
        }
        return failure != null;
    }
}
