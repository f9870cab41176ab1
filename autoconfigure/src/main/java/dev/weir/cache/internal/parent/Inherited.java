package dev.weir.cache.internal.parent;

import com.github.benmanes.caffeine.cache.Policy;
import dev.weir.cache.internal.model.CacheSettings;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.SharedKeys;
import dev.weir.internal.config.Durations;
import dev.weir.internal.config.Settings;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.caffeine.CaffeineCache;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.cache.support.AbstractValueAdaptingCache;
import org.springframework.core.convert.ConversionService;
import org.springframework.data.redis.cache.FixedDurationTtlFunction;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.util.ClassUtils;

/**
 * What Weir takes over from one of the application's own caches.
 *
 * @param settings those that the cache states
 * @param habits its defaults, which any of Weir's properties overrides
 * @param id gives its name in Redis, which may depend on the calling thread; null for that of the name that was asked
 *     for
 * @param ttl null unless each entry has its own
 * @param keys turns keys into text; null for a cache in memory
 * @param inMemory whether its callers have shared the instances that it held
 * @param evictsPatterns whether a key that ends in a star may stand for many
 */
public record Inherited(
        CacheSettings settings,
        CacheSettings habits,
        Supplier<@Nullable String> id,
        RedisCacheWriter.@Nullable TtlFunction ttl,
        @Nullable ConversionService keys,
        boolean inMemory,
        boolean evictsPatterns) {

    public static final Inherited NOTHING = only(CacheSettings.UNSET);

    /** Spring's caches have no jitter and no limit on size, so these replace Weir's built-in defaults. */
    private static final CacheSettings HABITS =
            Settings.of(CacheSettings.class, Map.of("jitter", 0.0, "maxValueSize", "8MB"));

    private static final Pattern ID = Pattern.compile("[\\w:./-]+");

    public static Inherited only(CacheSettings settings) {
        return new Inherited(settings, CacheSettings.UNSET, () -> null, null, null, false, false);
    }

    /** Takes a cache that {@link Takeover} allows. */
    public static Inherited from(String name, Cache cache) {
        Map<String, Object> settings = new HashMap<>();
        if (!((AbstractValueAdaptingCache) cache).isAllowNullValues()) {
            settings.put("nullTtl", Duration.ZERO);
        }
        if (cache instanceof RedisCache redis) {
            return from(redis, settings);
        }
        if (cache instanceof CaffeineCache caffeine) {
            Policy<Object, Object> policy = caffeine.getNativeCache().policy();
            policy.expireAfterAccess().ifPresent(idle -> setIdle(settings, idle.getExpiresAfter()));
            policy.expireAfterWrite().ifPresent(life -> settings.put("ttl", life.getExpiresAfter()));
            policy.eviction()
                    .filter(bound -> !bound.isWeighted())
                    .ifPresent(bound -> settings.put("localSize", bound.getMaximum()));
            if (Duration.ZERO.equals(settings.get("maxIdle"))
                    || policy.eviction()
                            .filter(bound -> bound.getMaximum() == 0)
                            .isPresent()) {
                settings.put("enabled", false);
            }
        }
        String id = cache.getName().equals(name) ? null : KeyLayout.springId(cache.getName());
        return new Inherited(Settings.of(CacheSettings.class, settings), HABITS, () -> id, null, null, true, false);
    }

    private static Inherited from(RedisCache cache, Map<String, Object> settings) {
        RedisCacheConfiguration configuration = cache.getCacheConfiguration();
        RedisCacheWriter.TtlFunction ttl = configuration.getTtlFunction();
        if (ttl instanceof FixedDurationTtlFunction fixed && fixed.duration().toMillis() > 0) {
            settings.put("ttl", fixed.duration());
            if (configuration.isTimeToIdleEnabled()) {
                setIdle(settings, fixed.duration());
            }
        }
        return new Inherited(
                Settings.of(CacheSettings.class, settings),
                HABITS,
                new SharedId(cache),
                ttl instanceof FixedDurationTtlFunction ? null : ttl,
                configuration.getConversionService(),
                false,
                !isSprings(cache.getNativeCache().getClass()));
    }

    private static void setIdle(Map<String, Object> settings, Duration idle) {
        settings.put("ttl", Durations.NEVER);
        settings.put("maxIdle", idle);
    }

    static boolean isSprings(Class<?> type) {
        return type.getName().startsWith("org.springframework.");
    }

    /** Returns a class and its superclasses, without Spring's and the JDK's. */
    static Stream<Class<?>> ownClassesOf(Class<?> type) {
        return Stream.<Class<?>>iterate(
                type, own -> own != null && own != Object.class && !isSprings(own), Class::getSuperclass);
    }

    static String prefixOf(RedisCache cache) {
        RedisCacheConfiguration configuration = cache.getCacheConfiguration();
        return configuration.usePrefix() ? configuration.getKeyPrefixFor(cache.getName()) : "";
    }

    /** Returns the text that a {@code RedisCache} makes of a key, or null if it makes none. */
    public @Nullable String textOf(Object key) {
        if (keys == null) {
            return null;
        }
        if (keys.canConvert(key.getClass(), String.class)) {
            return keys.convert(key, String.class);
        }
        return ClassUtils.getMethod(key.getClass(), "toString").getDeclaringClass() == Object.class
                ? null
                : key.toString();
    }

    /** Returns that text for an id of the application's own class, as code may evict it by the text. Otherwise null. */
    public @Nullable String idOf(Object key) {
        if (keys == null
                || key.getClass().getClassLoader() == null
                || key instanceof SimpleKey
                || key instanceof Enum<?>
                || key instanceof Iterable<?>) {
            return null;
        }
        String text = textOf(key);
        return text != null
                        && (keys.canConvert(key.getClass(), String.class)
                                || ID.matcher(text).matches())
                ? text
                : null;
    }

    /** The prefix, or the serializer of keys, may add a tenant on each call. */
    private static final class SharedId implements Supplier<@Nullable String> {

        private final RedisCache cache;
        private volatile Map.@Nullable Entry<ByteBuffer, String> last;

        SharedId(RedisCache cache) {
            this.cache = cache;
        }

        @Override
        public String get() {
            ByteBuffer prefix =
                    cache.getCacheConfiguration().getKeySerializationPair().write(prefixOf(cache));
            Map.Entry<ByteBuffer, String> known = last;
            if (known == null || !known.getKey().equals(prefix)) {
                known = Map.entry(
                        prefix,
                        SharedKeys.idOf(StandardCharsets.ISO_8859_1
                                .decode(prefix.duplicate())
                                .toString()));
                last = known;
            }
            return known.getValue();
        }
    }
}
