package dev.weir.cache.internal.parent;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.aop.StartupChecks;
import java.lang.annotation.Annotation;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.annotation.AnnotationCacheOperationSource;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.Caching;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.util.function.SingletonSupplier;

/** The uses of Spring's cache annotations in the application's beans, which are looked for on first need. */
public final class SpringAnnotations {
    private static final List<Class<? extends Annotation>> ANNOTATIONS =
            List.of(Cacheable.class, CachePut.class, CacheEvict.class, Caching.class);

    /** One cache name in one annotation. */
    public record Use(String name, AdvisedMethod method, CacheOperation operation) {
        /** Whether the annotation leaves the choice of a manager to the application's default. */
        public boolean usesDefaultManager() {
            return operation.getCacheManager().isEmpty()
                    && operation.getCacheResolver().isEmpty();
        }

        public boolean reads() {
            return operation instanceof CacheableOperation;
        }

        private boolean hasNoKey() {
            return reads()
                    && method.parameterCount() == 0
                    && operation.getKey().isBlank()
                    && operation.getKeyGenerator().isEmpty();
        }
    }

    private final Supplier<List<Use>> uses;

    public SpringAnnotations(ConfigurableListableBeanFactory beans) {
        this.uses = SingletonSupplier.of(() -> find(beans));
    }

    public List<String> names() {
        return uses().stream().map(Use::name).toList();
    }

    /** Whether the method has no key, and nor has another that reads its cache. Each would get the other's value. */
    public boolean sharesNoKey(AdvisedMethod method) {
        Map<Boolean, Set<String>> keyless = uses().stream()
                .filter(Use::hasNoKey)
                .collect(Collectors.partitioningBy(
                        use -> use.method().toString().equals(method.toString()),
                        Collectors.mapping(Use::name, Collectors.toSet())));
        return !Collections.disjoint(keyless.getOrDefault(true, Set.of()), keyless.getOrDefault(false, Set.of()));
    }

    public List<Use> uses() {
        return uses.get();
    }

    private static List<Use> find(ConfigurableListableBeanFactory beans) {
        CacheOperationSource source = new AnnotationCacheOperationSource(false);
        List<Use> found = new ArrayList<>();
        for (Class<?> beanClass : StartupChecks.beanClasses(beans).values()) {
            for (AdvisedMethod advised : AdvisedMethod.annotatedIn(beanClass, ANNOTATIONS)) {
                Collection<CacheOperation> operations = source.getCacheOperations(advised.method(), advised.type());
                Objects.requireNonNullElse(operations, List.<CacheOperation>of())
                        .forEach(operation -> operation
                                .getCacheNames()
                                .forEach(name -> found.add(new Use(name, advised, operation))));
            }
        }
        return found;
    }
}
