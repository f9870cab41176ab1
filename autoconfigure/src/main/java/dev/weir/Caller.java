package dev.weir;

import java.security.Principal;
import org.jspecify.annotations.Nullable;

/**
 * Who makes a call, as a protocol knows it. Expressions see it as {@code caller}:
 *
 * <table>
 *   <caption>The parts of {@code caller}</caption>
 *   <tr><td>{@code ip}<td>The address. IPv6 addresses are grouped by /64, as one caller can own that many.
 *   <tr><td>{@code address}<td>The exact address, without a port.
 *   <tr><td>{@code in('10.0.0.0/8', ...)}<td>Whether the address is in one of these networks.
 *   <tr><td>{@code name}<td>The authenticated name, or null for an anonymous caller.
 *   <tr><td>{@code claim('org')}<td>A claim of the JWT, opaque token or OAuth2 user, or null.
 *   <tr><td>{@code hasRole('ADMIN')}<td>A role, with Spring Security's prefix and any {@code RoleHierarchy} bean.
 *   <tr><td>{@code method}, {@code path}<td>Over HTTP, the path is decoded and normalised, and has no context path.
 *   <tr><td>{@code pathVariable('id')}<td>A path variable. A path rule reads it from its own pattern.
 *   <tr><td>{@code header('X-Api-Key')}<td>A header's first value, or null.
 *   <tr><td>{@code param('token')}<td>A parameter's first value, or null. WebFlux reads the query string, and no form.
 * </table>
 *
 * <p>Outside an HTTP request or another protocol's call, {@code caller} has only the user in Spring Security's context.
 * If there is none, or an expression asks for another part, the call throws {@link IllegalStateException}.
 *
 * <p>In Kotlin, {@code caller} is known to each {@code suspend} function and {@code Flow} that a {@code suspend}
 * handler calls, on any thread. A plain function has it only on MVC's request thread.
 *
 * <h2>A protocol of your own</h2>
 *
 * <p>Implement the parts that your protocol has, which a record does by itself:
 *
 * <pre>{@code
 * record Device(String address, Principal principal) implements Caller {}
 * }</pre>
 *
 * <p>Weir works out {@code ip} and {@code in} from the address, and {@code name}, {@code claim} and {@code hasRole}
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
