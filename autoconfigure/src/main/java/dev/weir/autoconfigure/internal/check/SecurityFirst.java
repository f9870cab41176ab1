package dev.weir.autoconfigure.internal.check;

import dev.weir.cache.Cached;
import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.aop.Hierarchy;
import dev.weir.internal.aop.StartupChecks;
import dev.weir.internal.aop.WeirAdvisor;
import dev.weir.internal.config.Problems;
import dev.weir.limit.RateLimited;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.aopalliance.aop.Advice;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.ComposablePointcut;
import org.springframework.aop.support.StaticMethodMatcher;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.cache.annotation.AnnotationCacheOperationSource;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.Caching;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.data.repository.Repository;
import org.springframework.data.repository.core.support.RepositoryComposition;
import org.springframework.util.ReflectionUtils;

/**
 * Where a cache or a limit's fallback can answer in a method's place, security runs first, whatever the advisors' orders.
 * Other methods keep their order, as a write may count on being checked inside its transaction. Security that is out of
 * the proxy's reach stops start-up.
 *
 * <p>It is {@code Ordered}, as Spring's proxy creator is, so that no bean can meet that and miss this.
 */
public final class SecurityFirst
        implements SmartInstantiationAwareBeanPostProcessor, SmartInitializingSingleton, Ordered {
    private static final String SECURITY = "org.springframework.security.";

    private final ConfigurableListableBeanFactory beans;
    private final @Nullable CacheOperationSource springs;

    public SecurityFirst(ConfigurableListableBeanFactory beans, boolean servesSpringsAnnotations) {
        this.beans = beans;
        this.springs = servesSpringsAnnotations ? new AnnotationCacheOperationSource(false) : null;
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public Object getEarlyBeanReference(Object bean, String name) {
        return postProcessAfterInitialization(bean, name);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        Problems problems = new Problems();
        proxiesOf(bean).forEach(proxy -> arrange(proxy, problems));
        problems.throwIfAny();
        return bean;
    }

    @Override
    public void afterSingletonsInstantiated() {
        Problems problems = new Problems();
        // A later post-processor may have added advice.
        for (String name : beans.getSingletonNames()) {
            proxiesOf(beans.getSingleton(name)).forEach(proxy -> arrange(proxy, problems));
        }
        Collection<Class<?>> classes = StartupChecks.beanClasses(beans).values();
        if (classes.stream().anyMatch(type -> isSecurity(type) && type.getName().contains(".aspectj."))) {
            classes.stream()
                    .flatMap(this::cachedIn)
                    .filter(cached -> isSecured(cached.method()) || isSecured(cached.type()))
                    .forEach(cached -> problems.add(
                            cached,
                            standIn(cached)
                                    + " would skip the method security that AspectJ weaves into it. Enable that with"
                                    + " AdviceMode.PROXY, or move Weir's annotation to a bean that this method calls"));
        }
        problems.throwIfAny();
    }

    private void arrange(Advised proxy, Problems problems) {
        List<Advisor> advisors = List.of(proxy.getAdvisors());
        int cache =
                (int) advisors.stream().takeWhile(advisor -> !mayCache(advisor)).count();
        if (cache == advisors.size()) {
            return;
        }
        for (Advisor late : advisors.subList(cache, advisors.size())) {
            if (late instanceof Share || !isSecurity(late)) {
                continue;
            }
            if (proxy.isFrozen()) {
                refuse(proxy, proxy, late, "its frozen proxy runs after the cache. Do not freeze it", problems);
            } else {
                proxy.addAdvisor(cache++, share(late, true));
                proxy.replaceAdvisor(late, share(late, false));
            }
        }
        Stream<?> fragments =
                proxiesOf(proxy).flatMap(each -> Stream.of(each.getAdvisors())).flatMap(SecurityFirst::fragmentsOf);
        Stream.concat(Stream.ofNullable(AopProxyUtils.getSingletonTarget(proxy)), fragments)
                .flatMap(SecurityFirst::proxiesOf)
                .forEach(inner -> Stream.of(inner.getAdvisors())
                        .filter(SecurityFirst::isSecurity)
                        .forEach(security -> refuse(
                                proxy,
                                inner,
                                security,
                                "another proxy applies behind the cache, to "
                                        + AopProxyUtils.ultimateTargetClass(inner)
                                                .getSimpleName()
                                        + ". Put both annotations on one method of a bean that has only Spring's own proxy",
                                problems)));
    }

    /** Names each cached method of the outer proxy that the inner one secures. */
    private void refuse(Advised outer, Advised inner, Advisor security, String why, Problems problems) {
        Class<?> secured = AopUtils.getTargetClass(inner);
        Pointcut pointcut = pointcutOf(security);
        cachedIn(AopUtils.getTargetClass(outer))
                .filter(cached -> !isLeftToFragment(cached, secured))
                .filter(cached -> Stream.of(ReflectionUtils.getUniqueDeclaredMethods(secured))
                        .anyMatch(method -> answers(method, cached.method())
                                && pointcut.getClassFilter().matches(secured)
                                && pointcut.getMethodMatcher().matches(method, secured)))
                .forEach(cached ->
                        problems.add(cached, standIn(cached) + " would skip the method security that " + why));
    }

    /** A fragment need not implement the interface that declares the method. */
    private static boolean answers(Method method, Method called) {
        return method.getName().equals(called.getName())
                && method.getParameterCount() == called.getParameterCount()
                && IntStream.range(0, method.getParameterCount())
                        .allMatch(i -> method.getParameterTypes()[i].isAssignableFrom(called.getParameterTypes()[i]));
    }

    /** A repository does not cache where its fragment's interface has {@code @Cached}: the fragment's own bean does. */
    private static boolean isLeftToFragment(AdvisedMethod cached, Class<?> inner) {
        Class<?> fragment = cached.method().getDeclaringClass();
        return Repository.class.isAssignableFrom(cached.type())
                && !Repository.class.isAssignableFrom(inner)
                && !Repository.class.isAssignableFrom(fragment)
                && hasCached(new AdvisedMethod(fragment, cached.method()));
    }

    /** On Boot 3.5, only a field of the advice that calls a repository's fragments says which they are. */
    private static Stream<?> fragmentsOf(Advisor advisor) {
        Field field = ReflectionUtils.findField(advisor.getAdvice().getClass(), null, RepositoryComposition.class);
        return field != null
                        && field.trySetAccessible()
                        && ReflectionUtils.getField(field, advisor.getAdvice()) instanceof RepositoryComposition all
                ? all.getFragments().stream().flatMap(fragment -> fragment.getImplementation().stream())
                : Stream.empty();
    }

    private static Stream<Advised> proxiesOf(@Nullable Object bean) {
        return AopUtils.isAopProxy(bean) && bean instanceof Advised proxy
                ? Stream.concat(Stream.of(proxy), proxiesOf(AopProxyUtils.getSingletonTarget(proxy)))
                : Stream.empty();
    }

    /** Returns the methods that are cached, or have a fallback. */
    private Stream<AdvisedMethod> cachedIn(Class<?> type) {
        return AdvisedMethod.annotatedIn(type, List.of(Cached.class, Cacheable.class, Caching.class, RateLimited.class))
                .stream()
                .filter(advised -> isCached(advised.method(), advised.type())
                        || limitsOf(advised).stream()
                                .anyMatch(limit -> !limit.fallbackMethod().isBlank()));
    }

    private String standIn(AdvisedMethod advised) {
        return isCached(advised.method(), advised.type()) ? "a hit" : "its fallback";
    }

    private static List<RateLimited> limitsOf(AdvisedMethod advised) {
        return Stream.concat(advised.onMethod(RateLimited.class).stream(), advised.onClass(RateLimited.class).stream())
                .toList();
    }

    private boolean isCached(Method method, Class<?> type) {
        AdvisedMethod advised = AdvisedMethod.of(method, type);
        boolean byWeir = hasCached(advised);
        if (byWeir || springs == null) {
            return byWeir;
        }
        return has(advised.method(), "javax.cache.annotation.CacheResult")
                || Objects.requireNonNullElse(springs.getCacheOperations(method, type), List.<CacheOperation>of())
                        .stream()
                        .anyMatch(CacheableOperation.class::isInstance);
    }

    private static boolean hasCached(AdvisedMethod advised) {
        return !advised.onMethod(Cached.class).isEmpty()
                || !advised.onClass(Cached.class).isEmpty();
    }

    private static boolean isSecured(AnnotatedElement element) {
        return has(element, SECURITY + "access.");
    }

    private static boolean has(AnnotatedElement element, String annotationPrefix) {
        return MergedAnnotations.from(element, SearchStrategy.TYPE_HIERARCHY).stream()
                .anyMatch(found -> found.getType().getName().startsWith(annotationPrefix));
    }

    private static boolean mayCache(Advisor advisor) {
        return advisor instanceof WeirAdvisor
                || advisor.getClass().getName().startsWith("org.springframework.cache.")
                || advisor.getAdvice() instanceof CacheAspectSupport;
    }

    private static boolean isSecurity(Advisor advisor) {
        return isSecurity(advisor.getClass()) || isSecurity(advisor.getAdvice().getClass());
    }

    private static boolean isSecurity(Class<?> type) {
        return Hierarchy.names(type).anyMatch(name -> name.startsWith(SECURITY));
    }

    private static Pointcut pointcutOf(Advisor advisor) {
        return advisor instanceof PointcutAdvisor pointed ? pointed.getPointcut() : Pointcut.TRUE;
    }

    private Share share(Advisor security, boolean first) {
        StaticMethodMatcher methods = new StaticMethodMatcher() {
            @Override
            public boolean matches(Method method, Class<?> type) {
                return (isCached(method, type)
                                || !limitsOf(AdvisedMethod.of(method, type)).isEmpty())
                        == first;
            }
        };
        return new Share(new ComposablePointcut(pointcutOf(security)).intersection(methods), security.getAdvice());
    }

    /** A security advisor's cached and limited methods, or its others. */
    private record Share(Pointcut getPointcut, Advice getAdvice) implements PointcutAdvisor {}
}
