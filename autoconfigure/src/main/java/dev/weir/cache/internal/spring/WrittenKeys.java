package dev.weir.cache.internal.spring;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheOperation;

/**
 * Works out, before a method runs, the keys that Spring will evict or put after it. It uses Spring's own evaluation.
 */
final class WrittenKeys extends CacheAspectSupport {

    /**
     * One cache that the call writes to.
     *
     * @param key null for all its entries
     * @param known false if the key is not known yet, so that all the entries stand in for it
     */
    record Written(Cache cache, @Nullable Object key, boolean known) {}

    WrittenKeys(CacheInterceptor spring, BeanFactory beans) {
        configure(spring::getErrorHandler, spring::getKeyGenerator, spring::getCacheResolver, null);
        setBeanFactory(beans);
    }

    List<Written> of(List<CacheOperation> operations, MethodInvocation invocation) {
        List<Written> written = new ArrayList<>();
        Object target = Objects.requireNonNull(invocation.getThis());
        for (CacheOperation operation : operations) {
            try {
                CacheOperationMetadata metadata = getCacheOperationMetadata(
                        operation, invocation.getMethod(), AopProxyUtils.ultimateTargetClass(target));
                new Evaluation(metadata, invocation.getArguments(), target).addTo(written);
            } catch (RuntimeException unresolvable) {
                // Spring's interceptor meets the same failure, and reports it.
            }
        }
        return written;
    }

    private final class Evaluation extends CacheOperationContext {

        Evaluation(CacheOperationMetadata metadata, @Nullable Object[] arguments, Object target) {
            super(metadata, arguments, target);
        }

        void addTo(List<Written> written) {
            CacheOperation operation = getOperation();
            boolean all = operation instanceof CacheEvictOperation evict && evict.isCacheWide();
            Object key;
            try {
                if (!needsResult(operation.getCondition()) && !isConditionPassing(null)) {
                    return;
                }
                key = all || needsResult(operation.getKey()) ? null : generateKey(null);
            } catch (RuntimeException needsWhatTheMethodSets) {
                key = null;
            }
            for (Cache cache : getCaches()) {
                written.add(new Written(cache, key, all || key != null));
            }
        }

        private static boolean needsResult(String expression) {
            return expression.contains("#result");
        }
    }
}
