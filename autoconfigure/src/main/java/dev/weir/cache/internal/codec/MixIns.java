package dev.weir.cache.internal.codec;

import dev.weir.internal.Classpath;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * The mix-ins of the application's Jackson mappers. Weir needs neither Jackson 2 nor 3 to bind data, so it uses
 * reflection.
 */
public record MixIns(ListableBeanFactory beans) {

    /** Each mapper's class, and its method that gives the settings for writing. */
    private static final Map<String, String> MAPPERS = Map.of(
            "tools.jackson.databind.ObjectMapper", "serializationConfig",
            "com.fasterxml.jackson.databind.ObjectMapper", "getSerializationConfig");

    public static MixIns of(ListableBeanFactory beans) {
        return new MixIns(beans);
    }

    /** The mappers are fetched on each use, as one may need a bean that needs the cache. */
    private List<Object> configs() {
        List<Object> configs = new ArrayList<>();
        MAPPERS.forEach((mapper, getter) -> {
            if (Classpath.has(mapper)) {
                Class<?> type = ClassUtils.resolveClassName(mapper, MixIns.class.getClassLoader());
                for (String name : BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, type, false, false)) {
                    configs.add(ReflectionUtils.invokeMethod(ClassUtils.getMethod(type, getter), beans.getBean(name)));
                }
            }
        });
        return configs;
    }

    /** Returns a class, and the mix-ins of it and its supertypes. Jackson reads the annotations of them all. */
    List<Class<?>> with(Class<?> type) {
        List<Class<?>> targets = new ArrayList<>(ClassUtils.getAllInterfacesForClassAsSet(type));
        for (Class<?> above = type; above != null; above = above.getSuperclass()) {
            targets.add(above);
        }
        List<Class<?>> found = new ArrayList<>(List.of(type));
        for (Object config : configs()) {
            Method find = ClassUtils.getMethod(config.getClass(), "findMixInClassFor", Class.class);
            for (Class<?> target : targets) {
                if (ReflectionUtils.invokeMethod(find, config, target) instanceof Class<?> mixIn) {
                    found.add(mixIn);
                }
            }
        }
        return found;
    }
}
