package dev.weir;

import org.jspecify.annotations.Nullable;

/**
 * A bean that gives annotated methods their {@code caller} on a protocol that Weir does not know. Weir asks these beans
 * in their order, then its own, and takes the first answer.
 *
 * <p>Reactive code needs none. It puts its {@link Caller} in the Reactor context, under the key {@code Caller.class}.
 */
@FunctionalInterface
public interface CallerResolver {

    /** Returns the caller that this thread is serving, or null if it is serving none of this protocol. */
    @Nullable
    Caller currentCaller();
}
