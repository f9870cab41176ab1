package dev.weir.internal.aop;

import org.jspecify.annotations.Nullable;
import reactor.util.context.ContextView;

/** Who made the current HTTP request: {@code caller} in an expression. */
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

    /** Returns the caller that a reactive web server put in a subscriber's context. */
    static @Nullable Caller from(ContextView context) {
        return context.getOrDefault(Caller.class, null);
    }

    /** Finds the caller of the request that the current thread serves. */
    interface Source {
        @Nullable
        Caller current();
    }
}
