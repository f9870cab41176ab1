package dev.weir.cache.internal.model;

import dev.weir.internal.key.KeyEncoder;
import java.util.ArrayList;
import java.util.List;

/**
 * A cache that Weir takes over from a {@code RedisCacheManager} is shared with every application that has the same key
 * prefix for it. Its name is {@link #idOf}, and its keys do not begin with the application's prefix:
 *
 * <pre>
 * weir::c:name:key             an entry
 * weir::c::all                 the version of all shared caches
 * weir::c::cache:name          the version of one; with :scope after it, that of one scope
 * weir::c::guards
 * </pre>
 */
public final class SharedKeys {

    /** Stands where the application's prefix would. No application has it. */
    public static final String PREFIX = "weir:";

    static final String BASE = PREFIX + ":c:";
    static final String ALL = BASE + ":all";
    static final String CACHE = BASE + ":cache:";
    public static final String CHANNEL = BASE + ":invalidations";
    public static final String GUARDS = BASE + ":guards";

    private static final String COLON = "%3a";
    private static final int MOST_ENCLOSING = 3;

    private SharedKeys() {}

    /** Takes the prefix of a {@code RedisCache}'s keys. */
    public static String idOf(String keyPrefix) {
        return "=" + KeyEncoder.encodeName(keyPrefix);
    }

    public static boolean isShared(String cache) {
        return cache.startsWith("=");
    }

    public static boolean isShared(InvalidationTarget target) {
        return target.key().startsWith(BASE);
    }

    /**
     * A {@code RedisCache} is cleared by its prefix, so a clear of {@code roles:} reaches a tenant's {@code roles:7:}.
     * Returns a shared cache, and the nearest of those whose prefixes begin its own.
     */
    static List<String> withEnclosing(String cache) {
        String separator = cache.endsWith(COLON + COLON) ? COLON + COLON : COLON;
        List<String> caches = new ArrayList<>(List.of(cache));
        int at = cache.lastIndexOf(separator, cache.length() - 2 * separator.length());
        for (; at > 1 && caches.size() <= MOST_ENCLOSING; at = cache.lastIndexOf(separator, at - separator.length())) {
            caches.add(cache.substring(0, at + separator.length()));
        }
        return caches;
    }
}
