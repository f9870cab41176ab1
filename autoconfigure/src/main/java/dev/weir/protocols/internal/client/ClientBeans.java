package dev.weir.protocols.internal.client;

import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;

/**
 * Puts Weir's interceptor in each client that is a bean, or that is built by a builder which is one, as Boot's are. A
 * builder gets it when it builds, because only then is it known to be the last.
 *
 * @param <C> the client
 * @param <B> its builder
 * @param isNeeded whether any limit has urls. Otherwise nothing is touched
 */
public record ClientBeans<C, B>(
        Class<C> clientType,
        Class<B> builderType,
        Function<C, C> limitedClient,
        Consumer<B> limitBuilder,
        BooleanSupplier isNeeded)
        implements BeanPostProcessor {

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (isSprings(clientType, bean) && isNeeded.getAsBoolean()) {
            return limitedClient.apply(clientType.cast(bean));
        }
        return isSprings(builderType, bean) && isNeeded.getAsBoolean() ? proxy(builderType.cast(bean)) : bean;
    }

    /** A mock or a class of the application's own is left alone. */
    private static boolean isSprings(Class<?> type, Object bean) {
        return type.isInstance(bean)
                && bean.getClass().getSimpleName().startsWith("Default")
                && bean.getClass().getPackage().equals(type.getPackage());
    }

    private Object proxy(B builder) {
        ProxyFactory proxy = new ProxyFactory(builder);
        proxy.addAdvice((MethodInterceptor) call -> {
            if (call.getMethod().getName().equals("build")) {
                synchronized (builder) { // Threads may share a builder that they only build from.
                    limitBuilder.accept(builder);
                    return call.proceed();
                }
            }
            Object returned = call.proceed();
            return returned != null && call.getMethod().getName().equals("clone")
                    ? proxy(builderType.cast(returned))
                    : returned;
        });
        return proxy.getProxy(builderType.getClassLoader());
    }
}
