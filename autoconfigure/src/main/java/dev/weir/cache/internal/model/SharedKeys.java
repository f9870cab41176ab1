package dev.weir.cache.internal.model;

import dev.weir.internal.key.KeyEncoder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A cache that Weir takes over from a {@code RedisCacheManager} is shared with every application that has the same key
 * prefix for it. Its name is {@link #idOf}, and its keys do not begin with the application's prefix:
 *
 * <pre>
 * weir::c:name:key          an entry. Its key is folded to plain text (CacheKey)
 * weir::c::all              the version of all shared caches, and their epoch
 * weir::c::cache:name       the version of one; with :scope after it, that of one scope
 * weir::c::guards           the invalidations of the writes in progress
 * weir::c::invalidations    the channel
 * </pre>
 *
 * <p>The field in these version keys is {@code =}. An entry also depends on the versions of up to three shorter
 * prefixes ({@link #versionsOf}) and, if it has tags, on its application's version keys.
 */
public final class SharedKeys {

    /** Stands where the application's prefix would. No application has it. */
    public static final String PREFIX = "weir:";

    static final String BASE = PREFIX + ":c:";

    static final String CACHE = BASE + ":cache:";
    public static final String CHANNEL = BASE + ":invalidations";
    public static final String GUARDS = BASE + ":guards";
    public static final InvalidationTarget EVERYTHING = new InvalidationTarget(BASE + ":all", "", false, null);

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

    /** One scope of a shared cache or, with none given, all of it. */
    static InvalidationTarget version(String cache, @Nullable String scope) {
        return new InvalidationTarget(CACHE + cache + (scope == null ? "" : ":" + scope), "", false, cache);
    }

    /**
     * Returns the versions of all shared caches, of this one, and of the nearest whose prefixes begin its own. A {@code
     * RedisCache} is cleared by its prefix, so a clear of {@code roles:} must reach a tenant's {@code roles:7:}.
     */
    static List<InvalidationTarget> versionsOf(String cache) {
        String separator = cache.endsWith(COLON + COLON) ? COLON + COLON : COLON;
        List<InvalidationTarget> versions = new ArrayList<>(List.of(EVERYTHING, version(cache, null)));
        int at = cache.lastIndexOf(separator, cache.length() - 2 * separator.length());
        for (int found = 0; at > 1 && found < MOST_ENCLOSING; found++) {
            versions.add(version(cache.substring(0, at + separator.length()), null));
            at = cache.lastIndexOf(separator, at - separator.length());
        }
        return versions;
    }
}
