package dev.weir.cache.internal.parent;

import dev.weir.internal.config.MethodCode;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.cache.FixedDurationTtlFunction;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** What a {@code RedisCache} may do that its key prefix and its TTL do not show. */
record RedisObstacles(ConfigurableListableBeanFactory beans) {

    /** What a writer may call. If it calls nothing else and holds no function, it cannot add a tenant to a key. */
    private static final Pattern PLAIN_CALL =
            Pattern.compile("java\\.(?!.*(ThreadLocal|ScopedValue)).*|\\[.*|kotlin\\..*|reactor\\..*"
                    + "|org\\.springframework\\.(data\\.redis|util|dao)\\..*|.*\\.Log(ger)?(Factory)?");

    private static final String PROBE = "text that a serializer leaves readable";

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

    @Nullable
    Obstacle find(Parent parent, RedisCache cache) {
        if (parent.origin() == Parent.Origin.APPLICATION
                && !beans.getBean(Environment.class).getProperty("weir.redis.enabled", Boolean.class, true)) {
            return new Obstacle("it is in Redis, and Weir has none", "remove weir.redis.enabled=false");
        }
        RedisCacheConfiguration configuration = cache.getCacheConfiguration();
        if (configuration.isTimeToIdleEnabled()
                && !(configuration.getTtlFunction() instanceof FixedDurationTtlFunction)) {
            return Obstacle.inManager("each entry has its own time to idle");
        }
        if (!IS_PLAIN_WRITER.get(cache.getNativeCache().getClass())) {
            return Obstacle.inManager("its RedisCacheWriter may change its keys");
        }
        if (hidesText(configuration)) {
            return new Obstacle(
                    "its serializer may encrypt its values",
                    "remove that serializer and, for secrets, set store: local in weir.caches");
        }
        return usesWeirsRedis(cache.getNativeCache())
                ? null
                : new Obstacle(
                        "it may be on another Redis than Weir's",
                        "build it on the application's main RedisConnectionFactory");
    }

    private static boolean hidesText(RedisCacheConfiguration configuration) {
        try {
            // Some formats mark the last character of a text.
            ByteBuffer stored = configuration.getValueSerializationPair().write(PROBE + ".");
            return !StandardCharsets.ISO_8859_1.decode(stored).toString().contains(PROBE);
        } catch (RuntimeException takesOneTypeOnly) {
            return false;
        }
    }

    /** A factory with code of the application's may give each tenant another database. */
    private boolean usesWeirsRedis(RedisCacheWriter writer) {
        RedisConnectionFactory main =
                beans.getBeanProvider(RedisConnectionFactory.class).getIfUnique();
        List<@Nullable Object> used = new ArrayList<>();
        ReflectionUtils.doWithFields(
                writer.getClass(),
                field -> used.add(field.get(writer)),
                field -> RedisConnectionFactory.class.isAssignableFrom(field.getType()) && field.trySetAccessible());
        return main != null
                && ClassUtils.getMethod(AopProxyUtils.ultimateTargetClass(main), "getConnection")
                        .getDeclaringClass()
                        .getName()
                        .matches("org\\.(springframework|redisson)\\..*")
                && !used.isEmpty()
                && used.stream().allMatch(main::equals);
    }
}
