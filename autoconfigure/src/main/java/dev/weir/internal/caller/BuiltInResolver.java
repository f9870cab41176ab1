package dev.weir.internal.caller;

import dev.weir.CallerResolver;

/** Marks a resolver of Weir's own. The application's come first, whatever their order. */
public interface BuiltInResolver extends CallerResolver {}
