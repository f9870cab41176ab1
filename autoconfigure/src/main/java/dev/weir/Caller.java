package dev.weir;

import java.security.Principal;
import org.jspecify.annotations.Nullable;

/**
 * Who makes a call, as a protocol knows it. Expressions see it as {@code caller}. Implement the parts that your protocol
 * has, which a record does by itself:
 *
 * <pre>{@code
 * record Device(String address, Principal principal) implements Caller {}
 * }</pre>
 *
 * <p>Weir works out {@code caller.ip} and {@code in} from the address, and {@code name}, {@code claim} and {@code hasRole}
 * from the principal. It may ask on any thread, until the call has ended.
 *
 * @see CallerResolver
 * @see dev.weir.limit.RateLimiters#admit
 */
public interface Caller {

    /** Returns the IP address, with or without a port. */
    default @Nullable String address() {
        return null;
    }

    /** Returns who has signed in. With null, Weir looks in Spring Security's context. */
    default @Nullable Principal principal() {
        return null;
    }

    /** Answers {@code caller.hasRole} for a principal that is not one of Spring Security's. */
    default boolean isUserInRole(String role) {
        return false;
    }

    /** Returns the kind of operation, such as an HTTP method. */
    default @Nullable String method() {
        return null;
    }

    /** Returns what is called, such as a path or a destination. */
    default @Nullable String path() {
        return null;
    }

    /** Returns a named part of the path. */
    default @Nullable String pathVariable(String name) {
        return null;
    }

    /** Returns a header's first value. */
    default @Nullable String header(String name) {
        return null;
    }

    /** Returns a parameter's first value. */
    default @Nullable String param(String name) {
        return null;
    }
}
