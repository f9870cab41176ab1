package dev.weir.autoconfigure.internal.check.security;

import dev.weir.internal.aop.Hierarchy;
import dev.weir.internal.aop.WeirAdvisor;
import java.util.List;
import java.util.stream.Stream;
import org.aopalliance.aop.Advice;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.aspectj.AbstractAspectJAdvice;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.cache.interceptor.CacheAspectSupport;

/** Finds a bean's proxies, and tells their advisors of security from those that may answer in a method's place. */
final class Advisors {
    static final String SECURITY = "org.springframework.security.";

    /** The packages of Spring Security, Apache Shiro and Sa-Token. */
    private static final List<String> SECURITY_LIBRARIES = List.of(SECURITY, "org.apache.shiro.", "cn.dev33.satoken.");

    private Advisors() {}

    static Stream<Advised> proxiesOf(@Nullable Object bean) {
        return AopUtils.isAopProxy(bean) && bean instanceof Advised proxy
                ? Stream.concat(Stream.of(proxy), proxiesOf(AopProxyUtils.getSingletonTarget(proxy)))
                : Stream.empty();
    }

    static boolean mayCache(Advisor advisor) {
        return advisor instanceof WeirAdvisor
                || advisor.getClass().getName().startsWith("org.springframework.cache.")
                || advisor.getAdvice() instanceof CacheAspectSupport;
    }

    static boolean isSecurity(Advisor advisor) {
        Advice advice = advisor.getAdvice();
        Class<?> code = advice instanceof AbstractAspectJAdvice aspect
                ? aspect.getAspectJAdviceMethod().getDeclaringClass()
                : advice.getClass();
        return isSecurity(advisor.getClass()) || isSecurity(code);
    }

    static boolean isSecurity(Class<?> type) {
        return Hierarchy.names(type)
                .anyMatch(name -> SECURITY_LIBRARIES.stream().anyMatch(name::startsWith));
    }

    static Pointcut pointcutOf(Advisor advisor) {
        return advisor instanceof PointcutAdvisor pointed ? pointed.getPointcut() : Pointcut.TRUE;
    }
}
