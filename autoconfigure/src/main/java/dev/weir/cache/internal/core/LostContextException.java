package dev.weir.cache.internal.core;

/** A background refresh cannot make the call that its caller made. The cache's callers refresh it from then on. */
public final class LostContextException extends IllegalStateException {
    private static final long serialVersionUID = 1L;

    public LostContextException() {
        super("Its key differs on another thread, as it depends on a thread-local or an argument that was changed");
    }
}
