package dev.weir.internal.redis;

import dev.weir.internal.async.Futures;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** Redis did not serve a call. The script may still have run. It is expected in bulk, so it has no stack trace. */
public final class RedisUnavailableException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public enum Reason {
        /** Redis is unreachable, slow or no primary. */
        NO_ANSWER,
        /** It answered with an error that is no known mistake, as a full server does. */
        ERROR_REPLY,
        /** It refused the password or another setting. */
        SETTINGS,
        /** It answers, but calls come faster than it serves them. */
        OVERLOAD,
        /** It has turned out to be sharded, and did not run the script because its keys span slots. */
        CROSS_SLOT
    }

    private final Reason reason;

    /** Creates an exception for a Redis that does not answer. */
    public RedisUnavailableException(String message) {
        this(Reason.NO_ANSWER, message);
    }

    public RedisUnavailableException(Reason reason, String message) {
        super(message, null, false, false);
        this.reason = reason;
    }

    public Reason reason() {
        return reason;
    }

    public static boolean hasReason(@Nullable Throwable failure, Reason reason) {
        return failure != null
                && Futures.cause(failure) instanceof RedisUnavailableException outage
                && outage.reason == reason;
    }

    /** Returns whether a call failed in an outage, which callers carry on through. Any other failure is thrown. */
    public static boolean isOutage(@Nullable Throwable failure) {
        if (failure != null && !(Futures.cause(failure) instanceof RedisUnavailableException)) {
            ReflectionUtils.rethrowRuntimeException(Futures.cause(failure));
        }
        return failure != null;
    }
}
