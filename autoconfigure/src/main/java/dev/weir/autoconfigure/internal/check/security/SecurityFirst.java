package dev.weir.autoconfigure.internal.check.security;

import dev.weir.internal.aop.StartupChecks;
import dev.weir.internal.config.Problems;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Stream;
import org.aopalliance.aop.Advice;
import org.springframework.aop.Advisor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.ComposablePointcut;
import org.springframework.aop.support.StaticMethodMatcher;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.core.Ordered;

/**
 * Where a cache or a limit's fallback can answer in a method's place, security runs first, whatever the advisors'
 * orders. That holds for the advice of Spring Security, Apache Shiro and Sa-Token. Other methods keep their order, as a
 * write may count on being checked inside its transaction. {@link UnreachableSecurity} has the cases that no order
 * mends.
 *
 * <p>It is {@code Ordered}, so Spring registers it together with the proxy creator. No bean can then be proxied before
 * this is in place.
 */
public final class SecurityFirst
        implements SmartInstantiationAwareBeanPostProcessor, SmartInitializingSingleton, Ordered {

    private final ConfigurableListableBeanFactory beans;
    private final GuardedMethods methods;
    private final UnreachableSecurity unreachable;

    public SecurityFirst(ConfigurableListableBeanFactory beans, boolean servesSpringsAnnotations) {
        this.beans = beans;
        this.methods = new GuardedMethods(servesSpringsAnnotations);
        this.unreachable = new UnreachableSecurity(methods);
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
        Advisors.proxiesOf(bean).forEach(proxy -> arrange(proxy, problems));
        problems.throwIfAny();
        return bean;
    }

    @Override
    public void afterSingletonsInstantiated() {
        Problems problems = new Problems();
        // A later post-processor may have added advice.
        for (String name : beans.getSingletonNames()) {
            Advisors.proxiesOf(beans.getSingleton(name)).forEach(proxy -> arrange(proxy, problems));
        }
        unreachable.checkWoven(StartupChecks.beanClasses(beans).values(), problems);
        problems.throwIfAny();
    }

    /**
     * A second proxy creator, as Shiro's usual set-up has, wraps a bean in the same advisors once more. Only the inner
     * limits and caches stay, or each call would be charged twice, and a hit would skip the inner security.
     */
    private static void dropRepeats(Advised proxy) {
        Advisors.proxiesOf(AopProxyUtils.getSingletonTarget(proxy))
                .flatMap(inner -> Stream.of(inner.getAdvisors()))
                .filter(advisor -> Advisors.mayCache(advisor) && !proxy.isFrozen())
                .forEach(proxy::removeAdvisor);
    }

    private void arrange(Advised proxy, Problems problems) {
        dropRepeats(proxy);
        List<Advisor> advisors = List.of(proxy.getAdvisors());
        int cache = (int) advisors.stream()
                .takeWhile(advisor -> !Advisors.mayCache(advisor))
                .count();
        if (cache == advisors.size()) {
            return;
        }
        for (Advisor late : advisors.subList(cache, advisors.size())) {
            if (late instanceof AdvisorPart || !Advisors.isSecurity(late)) {
                continue;
            }
            if (proxy.isFrozen()) {
                unreachable.refuse(
                        proxy, proxy, late, "its frozen proxy runs after the cache. Do not freeze it", problems);
            } else {
                proxy.addAdvisor(cache++, partOf(late, true));
                proxy.replaceAdvisor(late, partOf(late, false));
            }
        }
        unreachable.checkInner(proxy, problems);
    }

    private AdvisorPart partOf(Advisor security, boolean first) {
        StaticMethodMatcher matcher = new StaticMethodMatcher() {
            @Override
            public boolean matches(Method method, Class<?> type) {
                return methods.isCachedOrLimited(method, type) == first;
            }
        };
        return new AdvisorPart(
                new ComposablePointcut(Advisors.pointcutOf(security)).intersection(matcher), security.getAdvice());
    }

    /** A security advisor, narrowed to the cached and limited methods or to all the others. */
    private record AdvisorPart(Pointcut getPointcut, Advice getAdvice) implements PointcutAdvisor {}
}
