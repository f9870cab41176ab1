package dev.weir.cache.internal.spring;

/** Lets a call recognise a {@code SpringCache} without depending on that class, which depends on the call. */
interface ServedCache {

    CoreCache entries();
}
