package dev.weir.autoconfigure.internal.boot.cache;

import dev.weir.autoconfigure.internal.boot.BeanDeclarations;
import dev.weir.autoconfigure.internal.boot.BeanProxies;
import dev.weir.cache.WeirCacheManager;
import dev.weir.cache.internal.parent.Parent;
import dev.weir.cache.internal.spring.SpringCacheManager;
import dev.weir.cache.internal.spring.SpringCaches;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.BeanCreationException;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.SimpleCacheResolver;
import org.springframework.cache.support.NoOpCacheManager;
import org.springframework.core.PriorityOrdered;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Puts Weir in front of the application's {@code CacheManager} bean. The bean keeps its name and its class, so that
 * code gets the same caches as the annotations do, however it has got hold of the manager.
 */
public final class CacheManagerProxies implements BeanPostProcessor, PriorityOrdered {

    private final ConfigurableListableBeanFactory beans;
    private final Environment environment;
    private final AtomicReference<@Nullable Optional<Parent>> parent = new AtomicReference<>();
    private final Supplier<Optional<Parent>> byType = SingletonSupplier.of(this::findByType);
    private volatile @Nullable CacheManager target;

    public CacheManagerProxies(ConfigurableListableBeanFactory beans, Environment environment) {
        this.environment = environment;
        this.beans = beans;
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (!(bean instanceof CacheManager manager)
                || bean instanceof NoOpCacheManager
                || !name.equals(choice().inherited())) {
            return bean;
        }
        target = manager;
        Class<?> type = ClassUtils.getUserClass(bean);
        if (BeanProxies.extendable(type) != type && new BeanDeclarations(beans).isInjected(type)) {
            // Takeover then finds that code can go around Weir, and leaves the caches where they are.
            return bean;
        }
        Supplier<SpringCacheManager> front = SingletonSupplier.of(() -> frontOf(manager));
        ProxyFactory proxy = BeanProxies.factoryFor(bean);
        proxy.addInterface(WeirCacheManager.class);
        proxy.addAdvice((MethodInterceptor) call -> {
            String method = call.getMethod().getName();
            if (method.equals("getCache")
                    && call.getArguments().length == 1
                    && call.getArguments()[0] instanceof String cache) {
                return front.get().find(cache);
            }
            if (method.equals("resetCaches")) {
                front.get().resetCaches();
            } else if (method.equals("removeCache") && call.getArguments()[0] instanceof String cache) {
                front.get().getCache(cache).invalidate();
            }
            return method.equals("getCacheNames") ? front.get().names() : call.proceed();
        });
        return proxy.getProxy(beans.getBeanClassLoader());
    }

    /**
     * Returns what serves the proxied bean's caches. Boot's bean gives the same caches as the annotations, even where a
     * configurer has given those another manager. A bean of the application's own gives its own caches.
     */
    private SpringCacheManager frontOf(CacheManager manager) {
        Optional<Parent> own = Optional.of(new Parent(manager, Parent.Origin.APPLICATION));
        return choice().origin() != Parent.Origin.APPLICATION
                ? beans.getBean(CacheManagerChoice.WEIRS, SpringCacheManager.class)
                : new SpringCacheManager(beans.getBean(SpringCaches.class), () -> own, () -> true);
    }

    /** Whether the application has a manager bean that Weir serves through a proxy. */
    public boolean exists() {
        return choice().inherited() != null;
    }

    /** Returns the manager that Spring's annotations would use without Weir. */
    public Optional<Parent> findParent() {
        Optional<Parent> known = parent.get();
        if (known != null) {
            return known;
        }
        try {
            parent.compareAndSet(null, findConfigured().or(byType));
            return findParent();
        } catch (BeanCreationException configurerNeedsTheCaller) {
            return byType.get();
        }
    }

    private Optional<Parent> findConfigured() {
        CacheAspectSupport aspect =
                beans.getBeanProvider(CacheAspectSupport.class).getIfUnique();
        SimpleCacheResolver resolver =
                choice().servesAnnotations() && aspect != null ? Parent.simpleResolverOf(aspect) : null;
        return resolver != null && !(resolver.getCacheManager() instanceof WeirCacheManager)
                ? Optional.of(new Parent(resolver.getCacheManager(), Parent.Origin.APPLICATION))
                : Optional.empty();
    }

    private Optional<Parent> findByType() {
        CacheManagerChoice choice = choice();
        String name = choice.inherited();
        if (name == null) {
            Parent.Origin origin = choice.servesAnnotations() ? Parent.Origin.BOOT : Parent.Origin.NOT_CHOSEN;
            return new BootCacheManager(beans, environment).fromSettings().map(manager -> new Parent(manager, origin));
        }
        CacheManager bean = beans.getBean(name, CacheManager.class);
        return Optional.of(new Parent(Objects.requireNonNullElse(target, bean), choice.origin()));
    }

    private CacheManagerChoice choice() {
        return beans.getBean(CacheManagerChoice.class);
    }
}
