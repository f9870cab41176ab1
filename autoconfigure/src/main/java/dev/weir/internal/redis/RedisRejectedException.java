package dev.weir.internal.redis;

/** Redis works, but refused a call: a script error, a key of the wrong type, or missing rights. Never an outage. */
public final class RedisRejectedException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    public RedisRejectedException(String message) {
        super(message);
    }
}
