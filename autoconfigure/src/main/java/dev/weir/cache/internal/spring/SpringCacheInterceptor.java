package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.codec.json.ValueCodecs;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.parent.Parent;
import dev.weir.cache.internal.parent.SpringAnnotations;
import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.aop.ReturnAdapter;
import dev.weir.internal.async.Result;
import dev.weir.internal.key.KeyEncoder;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.cache.interceptor.BeanFactoryCacheOperationSourceAdvisor;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.cache.interceptor.SimpleCacheResolver;
import org.springframework.cache.interceptor.SimpleKeyGenerator;
import org.springframework.core.PriorityOrdered;
import org.springframework.util.function.SingletonSupplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Stands around Spring's cache interceptor, so that Weir's caches know when a call begins and ends. */
public final class SpringCacheInterceptor implements MethodInterceptor {

    /**
     * Puts it in place. It is {@code PriorityOrdered}, because Spring's advisor is created along with the earliest
     * proxy.
     */
    public static final class Installer implements BeanPostProcessor, PriorityOrdered, SmartInitializingSingleton {
        private final BeanFactory beans;
        private final AtomicBoolean ready = new AtomicBoolean();

        public Installer(BeanFactory beans) {
            this.beans = beans;
        }

        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
            if (bean instanceof BeanFactoryCacheOperationSourceAdvisor advisor
                    && advisor.getAdvice() instanceof CacheInterceptor spring) {
                advisor.setAdvice(new SpringCacheInterceptor(spring, beans, ready));
            }
            return bean;
        }

        @Override
        public void afterSingletonsInstantiated() {
            ready.set(true);
        }

        @Override
        public int getOrder() {
            return LOWEST_PRECEDENCE;
        }
    }

    private final CacheInterceptor spring;
    private final Supplier<ReturnAdapter> adapter;
    private final BeanFactory beans;
    private final WrittenKeys writtenKeys;

    /** False during start-up, when Spring leaves its annotations alone and its manager may not exist yet. */
    private final AtomicBoolean ready;

    /** A method has one plan for each class of bean that inherits it, which is mostly one. */
    private final Map<Method, List<SpringMethod>> plans = new ConcurrentHashMap<>();

    private SpringCacheInterceptor(CacheInterceptor spring, BeanFactory beans, AtomicBoolean ready) {
        this.spring = spring;
        this.adapter = SingletonSupplier.of(() -> beans.getBean(ReturnAdapter.class));
        this.beans = beans;
        this.writtenKeys = new WrittenKeys(spring, beans);
        this.ready = ready;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        SpringMethod method = planOf(invocation);
        if (!method.endIsSeen()) {
            return spring.invoke(invocation);
        }
        if (method.suspends()) {
            // Spring reads the cache as soon as it is called, so it is called once the transaction's context is known.
            Flux<?> values = Flux.deferContextual(context -> startSuspending(method, invocation, context));
            return method.kind().isStream() ? values : values.singleOrEmpty();
        }
        if (!method.kind().isPlain()) {
            return adapter.get()
                    .invoke(
                            invocation,
                            prepared(new AsyncCall(method, invocation, spring, null))
                                    .assemble());
        }
        Result<Object> hit = ready.get() ? localHit(method, invocation) : null;
        return hit != null
                ? method.asDeclared(hit.value())
                : prepared(new PlainCall(method, invocation, spring, null)).run();
    }

    private Publisher<?> startSuspending(SpringMethod method, MethodInvocation invocation, ContextView context) {
        try {
            AsyncCall call = prepared(new AsyncCall(method, invocation, spring, null).in(context));
            return (Publisher<?>) Objects.requireNonNull(adapter.get().invoke(invocation, call.assemble()));
        } catch (Throwable thrown) {
            return Mono.error(thrown);
        }
    }

    private <C extends CacheCall> C prepared(C call) {
        if (!call.method.writes().isEmpty() && ready.get()) {
            call.written = writtenKeys.of(call);
        }
        return call;
    }

    /** Where Spring would do no more than look the arguments up, a local hit skips its interceptor. */
    private @Nullable Result<Object> localHit(SpringMethod method, MethodInvocation invocation) {
        SimpleCacheResolver resolver = Parent.simpleResolverOf(spring);
        if (method.soleCache() != null
                && spring.getClass() == CacheInterceptor.class
                && spring.getKeyGenerator().getClass() == SimpleKeyGenerator.class
                && resolver != null
                && resolver.getCacheManager() instanceof SpringCacheManager manager
                && manager.resolve(method.soleCache()) instanceof SpringCache cache
                && cache.entries().policy().enabled()) {
            CoreCache entries = cache.entries();
            CoreKey entry =
                    entries.of(entries.scope(), SimpleKeyGenerator.generateKey(invocation.getArguments()), method);
            return entry == null ? null : entry.cache().getLocal(entry.key());
        }
        return null;
    }

    private SpringMethod planOf(MethodInvocation invocation) {
        Object target = Objects.requireNonNull(invocation.getThis());
        Method method = invocation.getMethod();
        List<SpringMethod> known = plans.getOrDefault(method, List.of());
        for (int i = 0; i < known.size(); i++) {
            if (known.get(i).beanClass() == target.getClass()) {
                return known.get(i);
            }
        }
        AdvisedMethod advised = AdvisedMethod.of(method, target.getClass());
        Collection<CacheOperation> operations = Objects.requireNonNullElse(
                Objects.requireNonNull(spring.getCacheOperationSource())
                        .getCacheOperations(method, AopProxyUtils.ultimateTargetClass(target)),
                List.of());
        SpringMethod plan = SpringMethod.of(
                advised,
                target.getClass(),
                operations,
                beans.getBean(KeyEncoder.class),
                advised.parameterCount() == 0 && sharesNoKey(advised, operations));
        beans.getBean(ValueCodecs.class).trust(advised.type(), SpringMethod.storedType(advised));
        plans.put(method, Stream.concat(known.stream(), Stream.of(plan)).toList());
        return plan;
    }

    private boolean sharesNoKey(AdvisedMethod advised, Collection<CacheOperation> operations) {
        CacheRegistry registry = beans.getBean(CacheRegistry.class);
        return beans.getBean(SpringAnnotations.class).sharesNoKey(advised)
                || operations.stream()
                        .filter(operation -> operation instanceof CacheableOperation
                                && operation.getKey().isBlank())
                        .flatMap(operation -> operation.getCacheNames().stream())
                        .map(registry::find)
                        .anyMatch(cache -> cache != null
                                && cache.definition().cachedMethods().stream()
                                        .anyMatch(method -> method.endsWith("()")));
    }
}
