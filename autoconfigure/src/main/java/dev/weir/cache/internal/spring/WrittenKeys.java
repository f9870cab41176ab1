package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.spring.CallWrite.Written;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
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

    WrittenKeys(CacheInterceptor spring, BeanFactory beans) {
        configure(spring::getErrorHandler, spring::getKeyGenerator, spring::getCacheResolver, null);
        setBeanFactory(beans);
    }

    /** Call it on the caller's thread, where Spring computes its keys too. */
    List<Written> of(CacheCall call) {
        List<Written> written = new ArrayList<>();
        Object target = Objects.requireNonNull(call.getThis());
        for (CacheOperation operation : call.method.writes()) {
            CacheCall before = CacheCall.swap(call);
            try {
                CacheOperationMetadata metadata = getCacheOperationMetadata(
                        operation, call.getMethod(), AopProxyUtils.ultimateTargetClass(target));
                new Evaluation(metadata, call.getArguments(), target).addTo(written);
            } catch (RuntimeException unresolvable) {
                // Spring's interceptor meets the same failure, and reports it.
            } finally {
                CacheCall.swap(before);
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
                if (cache instanceof SpringCache weirs) {
                    written.add(new Written(weirs.entries(), key, all || key != null));
                }
            }
        }

        private static boolean needsResult(String expression) {
            return expression.contains("#result");
        }
    }
}
