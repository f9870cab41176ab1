package dev.weir.cache.internal.codec.node;

import dev.weir.cache.internal.codec.UnfitException;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.data.projection.TargetAware;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * One of Spring Data's interface projections, as the results of its getters. It comes back as a proxy that has them.
 */
final class ProjectionNode extends NodeCodec {
    private final Class<?> type;
    private final List<Method> getters;

    private ProjectionNode(Class<?> type, List<Method> getters) {
        super(
                "projection",
                type,
                getters.stream()
                        .map(getter -> getter.getName() + ":"
                                + getter.getGenericReturnType().getTypeName()),
                true);
        this.type = type;
        this.getters = getters;
    }

    static ProjectionNode of(Class<?> type) {
        if (!type.isInterface() || TrustedClasses.isJdk(type)) {
            throw new UnfitException(
                    "is a projection of " + type.getName() + ", which is no interface of the application");
        }
        List<Method> methods = Arrays.stream(type.getMethods())
                .filter(method -> Modifier.isAbstract(method.getModifiers()) && !ReflectionUtils.isObjectMethod(method))
                .sorted(Comparator.comparing(Method::getName).thenComparing(Method::toString))
                .toList();
        for (Method method : methods) {
            if (method.getParameterCount() > 0 || method.getReturnType() == void.class) {
                throw new UnfitException("is a projection whose method " + method.getName() + " is not a getter");
            }
            ReflectionUtils.makeAccessible(method);
        }
        return new ProjectionNode(type, methods);
    }

    /** Returns the interface that a value projects, or null if it is no projection. */
    static @Nullable Class<?> interfaceOf(Object value) {
        boolean projects = Proxy.isProxyClass(value.getClass())
                && (value instanceof TargetAware || Proxy.getInvocationHandler(value) instanceof Values);
        return projects ? value.getClass().getInterfaces()[0] : null;
    }

    @Override
    public @Nullable Object[] parts(Object value, Writing writing) {
        return getters.stream()
                .map(getter -> ReflectionUtils.invokeMethod(getter, value))
                .toArray();
    }

    @Override
    public Object build(@Nullable Object[] parts) {
        Map<String, @Nullable Object> byName = new LinkedHashMap<>();
        for (int i = 0; i < getters.size(); i++) {
            Assert.isTrue(
                    ClassUtils.isAssignableValue(getters.get(i).getReturnType(), parts[i]),
                    "A getter has another type");
            byName.put(getters.get(i).getName(), parts[i]);
        }
        return Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, new Values(type, byName));
    }

    @Override
    public String step(int part) {
        return "." + getters.get(part).getName() + "()";
    }

    private record Values(Class<?> type, Map<String, @Nullable Object> byName) implements InvocationHandler {
        @Override
        public @Nullable Object invoke(Object proxy, Method method, @Nullable Object @Nullable [] arguments)
                throws Throwable {
            @Nullable Object[] given = arguments == null ? new Object[0] : arguments;
            if (method.isDefault()) {
                // InvocationHandler.invokeDefault would refuse an interface that is not public.
                Class<?> owner = method.getDeclaringClass();
                return MethodHandles.privateLookupIn(owner, MethodHandles.lookup())
                        .unreflectSpecial(method, owner)
                        .asFixedArity()
                        .bindTo(proxy)
                        .invokeWithArguments(given);
            }
            return switch (method.getName()) {
                case "equals" ->
                    given[0] != null
                            && Proxy.isProxyClass(given[0].getClass())
                            && equals(Proxy.getInvocationHandler(given[0]));
                case "hashCode" -> byName.hashCode();
                case "toString" -> type.getSimpleName() + byName;
                default -> byName.get(method.getName());
            };
        }
    }
}
