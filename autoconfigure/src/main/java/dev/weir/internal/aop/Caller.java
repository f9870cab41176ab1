package dev.weir.internal.aop;

import org.jspecify.annotations.Nullable;

/** Who made the current HTTP request: {@code caller} in an expression. WebFlux keeps it in the Reactor context. */
public interface Caller {

    /** Returns the address, with IPv6 grouped by /64. */
    @Nullable
    String ip();

    /** Returns the address, ungrouped. */
    @Nullable
    String address();

    /** Returns whether the address lies in one of the networks, such as {@code 10.0.0.0/8}. */
    boolean in(String... networks);

    String method();

    /** Returns the path within the application, decoded, and the same for each way to spell it. */
    String path();

    @Nullable
    String pathVariable(String name);

    @Nullable
    String header(String name);

    @Nullable
    String param(String name);

    /** Returns the authenticated name, or null for an anonymous caller. */
    @Nullable
    String name();

    /** Returns a claim of the token that the caller signed in with, or null. */
    @Nullable
    Object claim(String name);

    boolean hasRole(String role);

    /** Returns a caller whose identity is known on any thread. */
    Caller withIdentity();

    /** Finds the caller of the request that the current thread serves. */
    interface Source {
        @Nullable
        Caller current();
    }
}
