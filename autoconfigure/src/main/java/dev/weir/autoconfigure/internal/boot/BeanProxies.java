package dev.weir.autoconfigure.internal.boot;

import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.stream.Stream;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.target.SingletonTargetSource;
import org.springframework.util.ClassUtils;

/** Makes proxies that keep a bean's class, as far as that can be extended. */
public final class BeanProxies {

    private BeanProxies() {}

    /** A proxy cannot pass on a final method, and Kotlin's classes and methods are final by default. */
    public static Class<?> extendable(Class<?> type) {
        boolean isFinal = Modifier.isFinal(type.getModifiers())
                || Stream.of(type.getMethods())
                        .anyMatch(method -> Modifier.isFinal(method.getModifiers())
                                && !Modifier.isStatic(method.getModifiers())
                                && !method.getDeclaringClass().getName().matches("(java|org\\.springframework)\\..*"));
        return isFinal && !Proxy.isProxyClass(type) ? extendable(type.getSuperclass()) : type;
    }

    /** The proxy has all the bean's interfaces, and extends what {@link #extendable} gives. */
    public static ProxyFactory factoryFor(Object bean) {
        Class<?> extended = extendable(ClassUtils.getUserClass(bean));
        ProxyFactory proxy = new ProxyFactory();
        proxy.setTargetSource(new SingletonTargetSource(bean) {
            private static final long serialVersionUID = 1L;

            @Override
            public Class<?> getTargetClass() {
                return extended;
            }
        });
        proxy.setProxyTargetClass(extended != Object.class && !Proxy.isProxyClass(extended));
        proxy.setInterfaces(ClassUtils.getAllInterfaces(bean));
        return proxy;
    }
}
