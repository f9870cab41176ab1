package dev.weir.cache.internal.parent;

import dev.weir.internal.config.MethodCode;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.data.redis.cache.FixedDurationTtlFunction;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.serializer.RedisSerializer;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** What a {@code RedisCache} may do that its key prefix and its TTL do not show. */
record RedisObstacles(ConfigurableListableBeanFactory beans) {

    /** A writer cannot tell one caller from another if it calls nothing else, and has been given no function. */
    private static final Pattern PLAIN_CALL =
            Pattern.compile("java\\.(?!.*(ThreadLocal|ScopedValue)).*|\\[.*|kotlin\\..*|reactor\\..*"
                    + "|org\\.springframework\\.(data\\.redis|util|dao)\\..*|.*\\.Log(ger)?(Factory)?");

    private static final Pattern ENCRYPTION = Pattern.compile("(?i:crypt|cipher)|Aes|AES|Sm4|SM4");

    private static final ClassValue<Boolean> IS_PLAIN_WRITER = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return Inherited.ownClassesOf(type)
                    .allMatch(own -> !Proxy.isProxyClass(own)
                            && Stream.of(own.getDeclaredFields())
                                    .noneMatch(field -> field.getType().isAnnotationPresent(FunctionalInterface.class))
                            && MethodCode.callsOf(own)
                                    .allMatch(call -> call.owner().startsWith(own.getName())
                                            || PLAIN_CALL.matcher(call.owner()).matches()));
        }
    };

    private static final ClassValue<Boolean> ENCRYPTS = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return Inherited.ownClassesOf(type)
                    .anyMatch(own -> ENCRYPTION.matcher(own.getSimpleName()).find()
                            || MethodCode.callsOf(own)
                                    .anyMatch(call -> ENCRYPTION
                                            .matcher(call.owner() + "." + call.name())
                                            .find()));
        }
    };

    @Nullable
    Obstacle find(RedisCache cache) {
        RedisCacheConfiguration configuration = cache.getCacheConfiguration();
        if (configuration.isTimeToIdleEnabled()
                && !(configuration.getTtlFunction() instanceof FixedDurationTtlFunction)) {
            return Obstacle.inManager("each entry has its own time to idle");
        }
        if (!IS_PLAIN_WRITER.get(cache.getNativeCache().getClass())) {
            return Obstacle.inManager("its RedisCacheWriter may change its keys");
        }
        if (fieldsOf(configuration.getValueSerializationPair().getWriter(), RedisSerializer.class).stream()
                .anyMatch(serializer -> serializer != null && ENCRYPTS.get(serializer.getClass()))) {
            return new Obstacle(
                    "its serializer may encrypt its values", "remove that, and set store: local in weir.caches");
        }
        return usesWeirsRedis(cache.getNativeCache())
                ? null
                : new Obstacle(
                        "it may be on another Redis than Weir's",
                        "build it on the application's main RedisConnectionFactory");
    }

    /** A factory with code of the application's may give each tenant another database. */
    private boolean usesWeirsRedis(RedisCacheWriter writer) {
        RedisConnectionFactory main =
                beans.getBeanProvider(RedisConnectionFactory.class).getIfUnique();
        List<@Nullable Object> used = fieldsOf(writer, RedisConnectionFactory.class);
        return main != null
                && ClassUtils.getMethod(AopProxyUtils.ultimateTargetClass(main), "getConnection")
                        .getDeclaringClass()
                        .getName()
                        .matches("org\\.(springframework|redisson)\\..*")
                && !used.isEmpty()
                && used.stream().allMatch(main::equals);
    }

    private static List<@Nullable Object> fieldsOf(Object owner, Class<?> type) {
        List<@Nullable Object> values = new ArrayList<>();
        ReflectionUtils.doWithFields(
                owner.getClass(),
                field -> values.add(field.get(owner)),
                field -> type.isAssignableFrom(field.getType()) && field.trySetAccessible());
        return values;
    }
}
