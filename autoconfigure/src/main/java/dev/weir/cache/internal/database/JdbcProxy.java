package dev.weir.cache.internal.database;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.util.ClassUtils;

/** The proxy of a connection or a statement. It has all the public interfaces of its target, so that casts still work. */
abstract class JdbcProxy<T> implements InvocationHandler {

    /** A call on the target. */
    interface Call {
        @Nullable
        Object run() throws Throwable;
    }

    private static final ClassValue<Class<?>[]> INTERFACES = new ClassValue<>() {
        @Override
        protected Class<?>[] computeValue(Class<?> type) {
            return Stream.of(ClassUtils.getAllInterfacesForClass(type))
                    .filter(each -> Modifier.isPublic(each.getModifiers()) && !each.isSealed())
                    .toArray(Class<?>[]::new);
        }
    };

    final T target;

    JdbcProxy(T target) {
        this.target = target;
    }

    final Object newProxy() {
        return Proxy.newProxyInstance(target.getClass().getClassLoader(), INTERFACES.get(target.getClass()), this);
    }

    @Override
    public final @Nullable Object invoke(Object proxy, Method method, @Nullable Object @Nullable [] given)
            throws Throwable {
        @Nullable Object[] arguments = given == null ? new Object[0] : given;
        Call call = () -> AopUtils.invokeJoinpointUsingReflection(target, method, arguments);
        Class<?> declaring = method.getDeclaringClass();
        if (declaring == Object.class) {
            return method.getName().equals("equals") ? Boolean.valueOf(proxy == arguments[0]) : call.run();
        }
        // Spring's own proxies give their target, by which it tells connections apart.
        if (method.getName().equals("unwrap")
                || !(declaring.getPackageName().startsWith("java.")
                        || declaring.getPackageName().startsWith("org.springframework."))) {
            loseSight();
        }
        return handle(proxy, method.getName(), arguments, call);
    }

    /** The caller gets at the driver's own API, whose writes cannot be seen. */
    abstract void loseSight();

    abstract @Nullable Object handle(Object proxy, String method, @Nullable Object[] arguments, Call call)
            throws Throwable;
}
