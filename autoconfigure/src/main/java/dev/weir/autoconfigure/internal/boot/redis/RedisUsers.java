package dev.weir.autoconfigure.internal.boot.redis;

import dev.weir.autoconfigure.internal.boot.BeanDeclarations;
import dev.weir.cache.WeirCacheManager;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.data.redis.connection.ReactiveRedisConnectionFactory;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.ReactiveRedisOperations;
import org.springframework.data.redis.core.RedisKeyValueTemplate;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;
import org.springframework.data.redis.repository.support.RedisRepositoryFactoryBean;
import org.springframework.util.ReflectionUtils;

/** Finds beans that use Redis other than through Weir. It creates none, so it reads lazy ones by their declarations. */
public record RedisUsers(ConfigurableListableBeanFactory beans) {

    private static final List<Class<?>> WAYS_TO_REDIS = List.of(
            RedisConnectionFactory.class,
            ReactiveRedisConnectionFactory.class,
            RedisOperations.class,
            ReactiveRedisOperations.class,
            RedisMessageListenerContainer.class,
            RedisKeyValueTemplate.class,
            RedisRepositoryFactoryBean.class);

    /** The classes that define the Redis beans which Weir's jars bring, used or not. */
    private static final Pattern PLUMBING = Pattern.compile("dev\\.weir\\.autoconfigure\\.Weir\\w*AutoConfiguration.*"
            + "|org\\.springframework\\.boot\\.(actuate\\.)?(autoconfigure\\.)?data\\.redis\\..*"
            + "|org\\.springframework\\.data\\.redis\\.(annotation\\.|config\\.|core\\.(convert\\.|RedisKeyValue)).*");

    private static final String LISTENER = "org.springframework.data.redis.annotation.RedisListener";

    /** Whether there are any, apart from the beans that are named. */
    public boolean exist(String... apartFrom) {
        return Stream.of(beans.getBeanNamesForType(Object.class, true, false))
                .filter(name -> !List.of(apartFrom).contains(name))
                .anyMatch(name -> isPlumbing(name) ? isInjectedIntoTheApplication(name) : declaresUse(name));
    }

    boolean isPlumbing(String name) {
        String definer = new BeanDeclarations(beans).definerOf(name);
        // Boot's cache manager sends nothing while Weir serves its caches.
        return PLUMBING.matcher(definer).matches()
                || (definer.startsWith("org.springframework.boot.")
                        && beans.getSingleton(name) instanceof WeirCacheManager);
    }

    private boolean isInjectedIntoTheApplication(String name) {
        return leadsToRedis(ResolvableType.forClass(beans.getType(name, false)))
                && !Stream.of(beans.getDependentBeans(name)).allMatch(this::isPlumbing);
    }

    /** Whether the bean is a way to Redis, takes or keeps one, or has a method that listens to Redis. */
    private boolean declaresUse(String name) {
        try {
            BeanDeclarations declarations = new BeanDeclarations(beans);
            Class<?> type = declarations.classOf(name);
            return leadsToRedis(ResolvableType.forClass(type))
                    || declarations.dependenciesOf(name).stream().anyMatch(RedisUsers::leadsToRedis)
                    || listens(type);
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
}
