package dev.weir.cache.internal.model;

import dev.weir.internal.config.Names;
import dev.weir.internal.expression.SecretNames;
import dev.weir.internal.key.KeyEncoder;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/**
 * The methods of Spring's annotations that use one cache, and which of its keys and scopes the endpoint and the log
 * must hide. Unlike {@link Secrets}, this may go by names that only this node knows, so it also hides short secrets.
 */
public final class CacheUses {

    /** Is shown in place of a secret. No encoded key has a star. */
    private static final Pattern FINGERPRINT = Pattern.compile("\\*[\\w-]{8}");

    /** The methods with {@code @Cacheable} or {@code @CachePut}. */
    public final Set<String> springFills = ConcurrentHashMap.newKeySet();

    /** The methods with {@code @CacheEvict}. */
    public final Set<String> springEvictions = ConcurrentHashMap.newKeySet();

    private final KeyEncoder keys;
    private final boolean hidesScopes;
    private volatile boolean hidesKeys;

    public CacheUses(CacheDefinition definition, KeyEncoder keys) {
        this.keys = keys;
        this.hidesScopes = SecretNames.areIn(definition.policy().scope());
        this.hidesKeys = Secrets.areKeysOf(Names.canonical(definition.name()));
    }

    /** Call it for a method whose key may be a credential. */
    public void hideKeys() {
        hidesKeys = true;
    }

    /** Returns an encoded key or tag or, if that may be made of a secret, a fingerprint that tells one from another. */
    public String shownKey(String key) {
        return hidesKeys || hasSecretField(keys, key) ? fingerprint(key) : Secrets.stored(key);
    }

    public boolean hidesKeys() {
        return hidesKeys;
    }

    public boolean hidesScopes() {
        return hidesScopes;
    }

    public String shownScope(String scope) {
        return (hidesScopes && !scope.isEmpty()) || hasSecretField(keys, scope)
                ? fingerprint(scope)
                : Secrets.stored(scope);
    }

    public static boolean hasSecretField(KeyEncoder keys, String encoded) {
        return keys.classesIn(encoded).anyMatch(SecretNames::areIn);
    }

    public static boolean isFingerprint(String shown) {
        return FINGERPRINT.matcher(shown).matches();
    }

    public static String fingerprint(String encoded) {
        return isFingerprint(encoded) ? encoded : "*" + KeyEncoder.hash(encoded).substring(1, 9);
    }
}
