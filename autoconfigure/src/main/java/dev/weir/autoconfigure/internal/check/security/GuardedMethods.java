package dev.weir.autoconfigure.internal.check.security;

import dev.weir.cache.Cached;
import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.limit.RateLimited;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.annotation.AnnotationCacheOperationSource;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.Caching;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;

/**
 * Finds the methods in whose place a cache or a limit's fallback can answer, and which security must therefore guard
 * first.
 */
final class GuardedMethods {

    private final @Nullable CacheOperationSource springs;

    GuardedMethods(boolean servesSpringsAnnotations) {
        this.springs = servesSpringsAnnotations ? new AnnotationCacheOperationSource(false) : null;
    }

    /** Any limit counts, as a setting may give it a fallback. */
    boolean isCachedOrLimited(Method method, Class<?> type) {
        return isCached(method, type) || AdvisedMethod.of(method, type).hasAny(List.of(RateLimited.class));
    }

    /** Returns the methods that are cached, or have a fallback. */
    Stream<AdvisedMethod> cachedIn(Class<?> type) {
        return AdvisedMethod.annotatedIn(type, List.of(Cached.class, Cacheable.class, Caching.class, RateLimited.class))
                .stream()
                .filter(advised -> isCached(advised.method(), advised.type())
                        || advised.onMethodOrClass(RateLimited.class).stream()
                                .anyMatch(limit -> !limit.fallbackMethod().isBlank()));
    }

    String standIn(AdvisedMethod advised) {
        return isCached(advised.method(), advised.type()) ? "a hit" : "its fallback";
    }

    private boolean isCached(Method method, Class<?> type) {
        AdvisedMethod advised = AdvisedMethod.of(method, type);
        boolean byWeir = advised.hasAny(List.of(Cached.class));
        if (byWeir || springs == null) {
            return byWeir;
        }
        return has(advised.method(), "javax.cache.annotation.CacheResult")
                || Objects.requireNonNullElse(springs.getCacheOperations(method, type), List.<CacheOperation>of())
                        .stream()
                        .anyMatch(CacheableOperation.class::isInstance);
    }

    static boolean isSecured(AnnotatedElement element) {
        return has(element, Advisors.SECURITY + "access.");
    }

    private static boolean has(AnnotatedElement element, String annotationPrefix) {
        return MergedAnnotations.from(element, SearchStrategy.TYPE_HIERARCHY).stream()
                .anyMatch(found -> found.getType().getName().startsWith(annotationPrefix));
    }
}
