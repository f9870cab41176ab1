/**
 * Spring's {@code CacheManager} on the cache core.
 *
 * <p>For {@code @Cacheable}, Spring calls {@code get}, then the method, then {@code put}, and nothing ties the three
 * together. So Weir wraps Spring's interceptor, and each intercepted call is a {@code CacheCall}. Its {@code get}
 * starts an ordinary lookup in the core, whose load is left open as an {@code OpenLoad}. The {@code put} completes that
 * load, which fills behind the miss's fence. If no {@code put} comes, the end of the call releases the lease.
 *
 * <p>Code that uses a {@code Cache} by hand has no such end. Its miss takes nothing, and only its time is kept for the
 * {@code put} that may follow ({@code RecentMisses}).
 *
 * <p>Evictions and puts are collected in a {@code CallWrite}, and sent together when the call ends. Their keys are
 * worked out beforehand too ({@code WrittenKeys}), for the guard, and for a method that throws.
 */
@NullMarked
package dev.weir.cache.internal.spring;

import org.jspecify.annotations.NullMarked;
