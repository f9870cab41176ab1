package dev.weir.autoconfigure.internal.check;

import dev.weir.internal.aop.StartupChecks;
import dev.weir.internal.config.Problems;
import java.lang.reflect.Method;
import java.util.List;
import org.aopalliance.aop.Advice;
import org.springframework.aop.Advisor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.ComposablePointcut;
import org.springframework.aop.support.StaticMethodMatcher;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.core.Ordered;

/**
 * Where a cache or a limit's fallback can answer in a method's place, security runs first, whatever the advisors' orders.
 * Other methods keep their order, as a write may count on being checked inside its transaction. {@link UnreachableSecurity}
 * has the cases that no order mends.
 *
 * <p>It is {@code Ordered}, as Spring's proxy creator is, so that no bean can meet that and miss this.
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

    private void arrange(Advised proxy, Problems problems) {
        List<Advisor> advisors = List.of(proxy.getAdvisors());
        int cache = (int) advisors.stream()
                .takeWhile(advisor -> !Advisors.mayCache(advisor))
                .count();
        if (cache == advisors.size()) {
            return;
        }
        for (Advisor late : advisors.subList(cache, advisors.size())) {
            if (late instanceof Share || !Advisors.isSecurity(late)) {
                continue;
            }
            if (proxy.isFrozen()) {
                unreachable.refuse(
                        proxy, proxy, late, "its frozen proxy runs after the cache. Do not freeze it", problems);
            } else {
                proxy.addAdvisor(cache++, share(late, true));
                proxy.replaceAdvisor(late, share(late, false));
            }
        }
        unreachable.checkInner(proxy, problems);
    }

    private Share share(Advisor security, boolean first) {
        StaticMethodMatcher matcher = new StaticMethodMatcher() {
            @Override
            public boolean matches(Method method, Class<?> type) {
                return methods.isCachedOrLimited(method, type) == first;
            }
        };
        return new Share(
                new ComposablePointcut(Advisors.pointcutOf(security)).intersection(matcher), security.getAdvice());
    }

    /** A security advisor's cached and limited methods, or its others. */
    private record Share(Pointcut getPointcut, Advice getAdvice) implements PointcutAdvisor {}
}
