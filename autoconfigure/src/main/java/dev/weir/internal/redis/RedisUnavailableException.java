package dev.weir.internal.redis;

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
}
