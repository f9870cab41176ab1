package dev.weir.autoconfigure.internal.boot;

import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Reads how beans are declared, without making any. */
public record BeanDeclarations(ConfigurableListableBeanFactory beans) {

    /** Returns {@code Object} where the class is not known yet. */
    public Class<?> classOf(String name) {
        Class<?> type = beans.getType(name, false);
        return type == null ? Object.class : ClassUtils.getUserClass(type);
    }

    /** Returns the name of the class that has the bean's {@code @Bean} method, or else of its own, or empty text. */
    public String definerOf(String name) {
        if (!beans.containsBeanDefinition(name)) {
            return "";
        }
        Method factory = factoryMethodOf(name);
        String own = beans.getBeanDefinition(name).getBeanClassName();
        return factory != null ? factory.getDeclaringClass().getName() : own != null ? own : "";
    }

    /** Whether any bean asks for exactly this class. */
    public boolean isInjected(Class<?> type) {
        return Stream.of(beans.getBeanDefinitionNames()).anyMatch(name -> takes(name, type));
    }

    public boolean takes(String name, Class<?> type) {
        return dependenciesOf(name).stream().anyMatch(dependency -> dependency.toClass() == type);
    }

    /** Returns the types of the bean's fields, and of the parameters of its {@code @Bean} method or constructors. */
    public List<ResolvableType> dependenciesOf(String name) {
        try {
            Class<?> type = classOf(name);
            Method factory = factoryMethodOf(name);
            List<Type> declared = new ArrayList<>();
            for (Executable maker : factory != null ? new Executable[] {factory} : type.getDeclaredConstructors()) {
                declared.addAll(List.of(maker.getGenericParameterTypes()));
            }
            ReflectionUtils.doWithFields(type, field -> declared.add(field.getGenericType()));
            return declared.stream().map(ResolvableType::forType).toList();
        } catch (LinkageError | TypeNotPresentException | IllegalStateException needsAnAbsentLibrary) {
            return List.of();
        }
    }

    private @Nullable Method factoryMethodOf(String name) {
        // Asking for the type resolves the method.
        return beans.containsBeanDefinition(name)
                        && beans.getType(name, false) != null
                        && beans.getMergedBeanDefinition(name) instanceof RootBeanDefinition merged
                ? merged.getResolvedFactoryMethod()
                : null;
    }
}
