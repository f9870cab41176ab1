package dev.weir.internal.aop;

import org.jspecify.annotations.Nullable;

/** Who made the current HTTP request: {@code caller} in an expression. WebFlux keeps it in the Reactor context. */
public interface Caller {

    /** Returns the address, with IPv6 grouped by /64. */
    @Nullable
    String ip();

    /** Returns the authenticated name, or null for an anonymous caller. */
    @Nullable
    String name();

    @Nullable
    String header(String name);

    @Nullable
    String param(String name);

    /** Returns a caller whose name is known on any thread. */
    default Caller withName() {
        return this;
    }

    /** Finds the caller of the request that the current thread serves. */
    interface Source {
        @Nullable
        Caller current();
    }
}
