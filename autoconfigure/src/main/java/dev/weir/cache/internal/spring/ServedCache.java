package dev.weir.cache.internal.spring;

/** One of Spring's caches that Weir serves, as a call knows it. */
interface ServedCache {

    CoreCache entries();
}
