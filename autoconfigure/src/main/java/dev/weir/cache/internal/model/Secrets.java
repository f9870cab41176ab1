package dev.weir.cache.internal.model;

import dev.weir.internal.key.KeyEncoder;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * Decides which keys, scopes and tags stand in Redis as a hash, as they may be credentials. All nodes and applications
 * must decide alike, or an invalidation would miss its entry. So this is a stored format, and it depends on nothing but
 * the cache's name and the text itself:
 *
 * <ul>
 *   <li>Every key of a cache whose name has one of {@link #WORDS} in it is hashed.
 *   <li>So is a key, scope or tag that holds a token, which is 20 or more letters, digits and {@code -._~+/=} in a row.
 *       The name of a type or a field is no token. Nor is a {@code UUID}, unless it is given as text or is a key of
 *       Spring's annotations.
 * </ul>
 *
 * <p>Releases up to 0.2.0 store these in clear, and their nodes may still run. So an invalidation also deletes and
 * publishes the clear key ({@link InvalidationTarget#inClear}), a miss looks under it ({@code RedisEntryStore}), and an
 * old node's invalidation is repeated for the hash ({@code OldNodes}). None of that stores the clear key.
 */
public final class Secrets {

    private static final List<String> WORDS =
            List.of("token", "secret", "password", "credential", "session", "apikey", "api-key", "api_key", "jwt");

    private static final int SHORTEST_TOKEN = 20;

    /** A {@code UUID} as a key or as one of its parts. Its text would be in quotes. */
    private static final Pattern UUID_VALUE =
            Pattern.compile("(?<![^\\[<(,!])\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}(?![^\\]>),])");

    private Secrets() {}

    /** Whether a cache's name says that its keys are secrets. */
    static boolean areKeysOf(String cache) {
        String name = cache.toLowerCase(Locale.ROOT);
        for (String word : WORDS) {
            if (name.contains(word)) {
                return true;
            }
        }
        return false;
    }

    /** Returns an encoded key as the cache with this id stores it. */
    static String storedKey(String cache, String key) {
        // In Spring's caches a UUID and its text are one key, so any UUID may be a token.
        boolean isWeirsOwn = !cache.startsWith("@") && !SharedKeys.isShared(cache);
        return areKeysOf(cache) || holdsToken(key, isWeirsOwn) ? KeyEncoder.hash(key) : key;
    }

    /** Returns an encoded scope or tag as it is stored. A hash stays as it is. */
    public static String stored(String encoded) {
        return holdsToken(encoded, true) ? KeyEncoder.hash(encoded) : encoded;
    }

    private static boolean holdsToken(String encoded, boolean sparesUuids) {
        for (int start = 0; start + SHORTEST_TOKEN <= encoded.length(); ) {
            int end = start;
            while (end < encoded.length() && isOfToken(encoded.charAt(end))) {
                end++;
            }
            boolean isName = encoded.startsWith("(", end) || encoded.startsWith("!", end);
            if (end - start >= SHORTEST_TOKEN && !isName && !(sparesUuids && isUuid(encoded, start, end))) {
                return true;
            }
            start = end + 1;
        }
        return false;
    }

    private static boolean isOfToken(char c) {
        return Character.isLetterOrDigit(c) || "-._~+/=".indexOf(c) >= 0;
    }

    private static boolean isUuid(String encoded, int start, int end) {
        return UUID_VALUE
                .matcher(encoded)
                .useTransparentBounds(true)
                .region(start, end)
                .matches();
    }
}
