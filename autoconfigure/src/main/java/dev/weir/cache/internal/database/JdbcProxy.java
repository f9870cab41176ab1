package dev.weir.cache.internal.database;

import dev.weir.cache.internal.database.PendingWrites.TargetCall;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.cglib.proxy.Callback;
import org.springframework.cglib.proxy.Enhancer;
import org.springframework.cglib.proxy.Factory;
import org.springframework.cglib.proxy.MethodInterceptor;
import org.springframework.objenesis.SpringObjenesis;
import org.springframework.util.ClassUtils;

/**
 * The proxy of a connection or a statement. It has all the public interfaces of its target, so that casts still work.
 */
abstract class JdbcProxy<T> implements InvocationHandler {

    /**
     * The names of JDBC's own methods. Any other, and {@code unwrap}, lets the caller run SQL that is not seen. Spring
     * calls {@code getTargetConnection} only to compare connections.
     */
    private static final Set<String> STANDARD = Stream.concat(
                    Stream.of(Object.class, Connection.class, CallableStatement.class)
                            .flatMap(type -> Stream.of(type.getMethods()))
                            .map(Method::getName),
                    Stream.of("getTargetConnection"))
            .filter(name -> !name.equals("unwrap"))
            .collect(Collectors.toSet());

    private static final ClassValue<Class<?>[]> INTERFACES = new ClassValue<>() {
        @Override
        protected Class<?>[] computeValue(Class<?> type) {
            return Stream.of(ClassUtils.getAllInterfacesForClass(type))
                    .filter(each -> Modifier.isPublic(each.getModifiers()) && !each.isSealed())
                    .toArray(Class<?>[]::new);
        }
    };

    private static final SpringObjenesis OBJENESIS = new SpringObjenesis();
    private static final ClassValue<Class<?>> SUBCLASSES = new ClassValue<>() {
        @Override
        protected Class<?> computeValue(Class<?> type) {
            Enhancer enhancer = new Enhancer();
            enhancer.setSuperclass(type);
            enhancer.setCallbackType(MethodInterceptor.class);
            return enhancer.createClass();
        }
    };

    final T target;
    final Statements statements;

    JdbcProxy(T target, Statements statements) {
        this.target = target;
        this.statements = statements;
    }

    static Class<?>[] interfacesOf(Class<?> type) {
        return INTERFACES.get(type);
    }

    /** Takes the type that the caller expects. Druid's data source declares a class there. */
    final Object newProxy(Class<?> declared) {
        if (declared.isInterface()) {
            return Proxy.newProxyInstance(target.getClass().getClassLoader(), interfacesOf(target.getClass()), this);
        }
        Factory proxy = (Factory) OBJENESIS.newInstance(SUBCLASSES.get(declared));
        proxy.setCallbacks(new Callback[] {
            (MethodInterceptor) (self, method, arguments, ignored) -> invoke(self, method, arguments)
        });
        return proxy;
    }

    @Override
    public final @Nullable Object invoke(Object proxy, Method method, @Nullable Object @Nullable [] given)
            throws Throwable {
        @Nullable Object[] arguments = given == null ? new Object[0] : given;
        if (method.getName().equals("equals")) {
            return proxy == arguments[0];
        }
        if (!STANDARD.contains(method.getName())) {
            statements.assumeAnyAccess();
        }
        return handle(
                proxy, method, arguments, () -> AopUtils.invokeJoinpointUsingReflection(target, method, arguments));
    }

    abstract @Nullable Object handle(Object proxy, Method method, @Nullable Object[] arguments, TargetCall call)
            throws Throwable;
}
