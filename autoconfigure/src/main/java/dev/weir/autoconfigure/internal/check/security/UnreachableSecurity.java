package dev.weir.autoconfigure.internal.check.security;

import dev.weir.cache.Cached;
import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.config.Problems;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.aop.Advisor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.data.repository.Repository;
import org.springframework.data.repository.core.support.RepositoryComposition;
import org.springframework.util.ReflectionUtils;

/** Stops start-up where method security runs behind a cache or a fallback, and cannot be moved in front of it. */
record UnreachableSecurity(GuardedMethods methods) {

    /** Checks for security that AspectJ weaves into the methods themselves. */
    void checkWoven(Collection<Class<?>> classes, Problems problems) {
        if (classes.stream()
                .anyMatch(type -> Advisors.isSecurity(type) && type.getName().contains(".aspectj."))) {
            classes.stream()
                    .flatMap(methods::cachedIn)
                    .filter(cached ->
                            GuardedMethods.isSecured(cached.method()) || GuardedMethods.isSecured(cached.type()))
                    .forEach(cached -> problems.add(
                            cached,
                            methods.standIn(cached)
                                    + " would skip the method security that AspectJ weaves into it. Enable that with"
                                    + " AdviceMode.PROXY, or move Weir's annotation to a bean that this method calls"));
        }
    }

    /** Checks for security on the proxies that a proxy wraps, and on a repository's fragments. */
    void checkInner(Advised proxy, Problems problems) {
        Stream<?> fragments = Advisors.proxiesOf(proxy)
                .flatMap(each -> Stream.of(each.getAdvisors()))
                .flatMap(UnreachableSecurity::fragmentsOf);
        Stream.concat(Stream.ofNullable(AopProxyUtils.getSingletonTarget(proxy)), fragments)
                .flatMap(Advisors::proxiesOf)
                .forEach(inner -> Stream.of(inner.getAdvisors())
                        .filter(Advisors::isSecurity)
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
    void refuse(Advised outer, Advised inner, Advisor security, String why, Problems problems) {
        Class<?> secured = AopUtils.getTargetClass(inner);
        Pointcut pointcut = Advisors.pointcutOf(security);
        methods.cachedIn(AopUtils.getTargetClass(outer))
                .filter(cached -> !isLeftToFragment(cached, secured))
                .filter(cached -> Stream.of(ReflectionUtils.getUniqueDeclaredMethods(secured))
                        .anyMatch(method -> answers(method, cached.method())
                                && pointcut.getClassFilter().matches(secured)
                                && pointcut.getMethodMatcher().matches(method, secured)))
                .forEach(cached ->
                        problems.add(cached, methods.standIn(cached) + " would skip the method security that " + why));
    }

    /** Compares by name and parameters, as a fragment need not implement the interface that declares the method. */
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
                && new AdvisedMethod(fragment, cached.method()).hasAny(List.of(Cached.class));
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
}
