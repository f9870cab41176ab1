package dev.weir.internal.redis;

import org.jspecify.annotations.Nullable;

/**
 * The state of one primary's breaker.
 *
 * @param address host and port
 * @param problem why the breaker is open, or null while it is closed
 */
public record PrimaryStatus(String address, @Nullable String problem) {

    /** Whether the breaker is closed. */
    public boolean available() {
        return problem == null;
    }
}
