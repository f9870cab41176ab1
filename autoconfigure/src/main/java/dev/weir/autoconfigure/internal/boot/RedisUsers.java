package dev.weir.autoconfigure.internal.boot;

import dev.weir.cache.WeirCacheManager;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.data.redis.connection.ReactiveRedisConnectionFactory;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.ReactiveRedisOperations;
import org.springframework.data.redis.core.RedisKeyValueTemplate;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;
import org.springframework.data.redis.repository.support.RedisRepositoryFactoryBean;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds beans that use Redis other than through Weir. It creates none, so it reads lazy ones by their declarations. */
record RedisUsers(ConfigurableListableBeanFactory beans) {

    private static final List<Class<?>> WAYS_TO_REDIS = List.of(
            RedisConnectionFactory.class,
            ReactiveRedisConnectionFactory.class,
            RedisOperations.class,
            ReactiveRedisOperations.class,
            RedisMessageListenerContainer.class,
            RedisKeyValueTemplate.class,
            RedisRepositoryFactoryBean.class);

    /** The classes that define what Weir's jars bring, whether the application uses it or not. */
    private static final Pattern PLUMBING = Pattern.compile("dev\\.weir\\.autoconfigure\\.Weir\\w*AutoConfiguration.*"
            + "|org\\.springframework\\.boot\\.(actuate\\.)?(autoconfigure\\.)?data\\.redis\\..*"
            + "|org\\.springframework\\.data\\.redis\\.(annotation\\.|config\\.|core\\.(convert\\.|RedisKeyValue)).*");

    private static final String LISTENER = "org.springframework.data.redis.annotation.RedisListener";

    boolean exist() {
        return Stream.of(beans.getBeanNamesForType(Object.class, true, false))
                .anyMatch(name -> isPlumbing(name) ? isInjectedIntoTheApplication(name) : declaresUse(name));
    }

    boolean isPlumbing(String name) {
        if (!beans.containsBeanDefinition(name)) {
            return false;
        }
        Method factory = factoryMethod(name);
        String definer = factory != null
                ? factory.getDeclaringClass().getName()
                : beans.getBeanDefinition(name).getBeanClassName();
        // Boot's cache manager sends nothing while Weir serves its caches.
        return definer != null
                && (PLUMBING.matcher(definer).matches()
                        || (definer.startsWith("org.springframework.boot.")
                                && beans.getSingleton(name) instanceof WeirCacheManager));
    }

    private boolean isInjectedIntoTheApplication(String name) {
        return leadsToRedis(ResolvableType.forClass(beans.getType(name, false)))
                && !Stream.of(beans.getDependentBeans(name)).allMatch(this::isPlumbing);
    }

    /** Whether the bean is a way to Redis, takes or keeps one, or has a method that listens to Redis. */
    private boolean declaresUse(String name) {
        try {
            Class<?> type = beans.getType(name, false);
            if (type == null) {
                return false;
            }
            type = ClassUtils.getUserClass(type);
            List<Type> declared = new ArrayList<>(List.of(type));
            Method factory = factoryMethod(name);
            for (Executable maker : factory != null ? new Executable[] {factory} : type.getDeclaredConstructors()) {
                declared.addAll(List.of(maker.getGenericParameterTypes()));
            }
            ReflectionUtils.doWithFields(type, field -> declared.add(field.getGenericType()));
            return declared.stream().map(ResolvableType::forType).anyMatch(RedisUsers::leadsToRedis) || listens(type);
        } catch (LinkageError | TypeNotPresentException | IllegalStateException needsAnAbsentLibrary) {
            return false;
        }
    }

    private static boolean listens(Class<?> type) {
        return !type.getName().startsWith("org.springframework.")
                && Stream.of(ReflectionUtils.getAllDeclaredMethods(type))
                        .anyMatch(method -> MergedAnnotations.from(method).isPresent(LISTENER));
    }

    /** It looks one level into generics, for an {@code ObjectProvider}, an {@code Optional} or a collection. */
    private static boolean leadsToRedis(ResolvableType type) {
        return Stream.concat(Stream.of(type), Stream.of(type.getGenerics()))
                .map(ResolvableType::toClass)
                .anyMatch(raw -> WAYS_TO_REDIS.stream().anyMatch(way -> way.isAssignableFrom(raw)));
    }

    private @Nullable Method factoryMethod(String name) {
        BeanDefinition definition = beans.containsBeanDefinition(name) ? beans.getMergedBeanDefinition(name) : null;
        return definition instanceof RootBeanDefinition root ? root.getResolvedFactoryMethod() : null;
    }
}
