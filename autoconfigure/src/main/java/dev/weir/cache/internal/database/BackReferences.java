package dev.weir.cache.internal.database;

import java.lang.reflect.Method;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.util.stream.Stream;
import org.springframework.cglib.proxy.Callback;
import org.springframework.cglib.proxy.Dispatcher;
import org.springframework.cglib.proxy.Enhancer;
import org.springframework.cglib.proxy.Factory;
import org.springframework.cglib.proxy.FixedValue;
import org.springframework.cglib.proxy.NoOp;
import org.springframework.objenesis.SpringObjenesis;
import org.springframework.util.ClassUtils;

/**
 * Makes {@code ResultSet.getStatement()} and {@code DatabaseMetaData.getConnection()} give the watched object, so that
 * writes through it are seen. A result set is called for each column of each row, so unlike a {@link JdbcProxy} this
 * proxy passes calls on with no reflection.
 */
final class BackReferences {

    /** The proxies' superclass, which gives them Weir's class loader and package. */
    static class Watched {}

    /** The positions of the callbacks. */
    private static final int TO_TARGET = 0;

    private static final int OWNER = 1;
    private static final int INHERITED = 2;

    private static final ClassValue<Factory> PROTOTYPES = new ClassValue<>() {
        @Override
        protected Factory computeValue(Class<?> type) {
            Enhancer enhancer = new Enhancer();
            enhancer.setSuperclass(Watched.class);
            enhancer.setInterfaces(Stream.concat(
                            Stream.of(ResultSet.class, DatabaseMetaData.class)
                                    .filter(api -> api.isAssignableFrom(type)),
                            Stream.of(JdbcProxy.interfacesOf(type)))
                    .filter(each -> ClassUtils.isVisible(each, Watched.class.getClassLoader()))
                    .distinct()
                    .toArray(Class<?>[]::new));
            enhancer.setCallbackTypes(new Class<?>[] {Dispatcher.class, FixedValue.class, NoOp.class});
            enhancer.setCallbackFilter(BackReferences::callbackOf);
            return (Factory) new SpringObjenesis().newInstance((Class<?>) enhancer.createClass());
        }
    };

    private BackReferences() {}

    static Object leadingTo(Object owner, Object target) {
        return PROTOTYPES
                .get(target.getClass())
                .newInstance(new Callback[] {(Dispatcher) () -> target, (FixedValue) () -> owner, NoOp.INSTANCE});
    }

    private static int callbackOf(Method method) {
        return switch (method.getName()) {
            case "getStatement", "getConnection" -> method.getParameterCount() == 0 ? OWNER : TO_TARGET;
            case "equals", "hashCode", "clone", "finalize" -> INHERITED;
            default -> TO_TARGET;
        };
    }
}
