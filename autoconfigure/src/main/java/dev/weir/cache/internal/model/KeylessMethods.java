package dev.weir.cache.internal.model;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.config.Names;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Warns of methods without parameters that share a cache and name no key, as each would return the other's value. */
public final class KeylessMethods {
    private static final Log LOG = LogFactory.getLog(KeylessMethods.class);

    private final Map<List<String>, AdvisedMethod> first = new HashMap<>();

    /** Takes a cached method that names no key. Methods whose values have different shapes never share an entry. */
    public void note(String cache, String shape, AdvisedMethod advised) {
        if (advised.parameterCount() > 0) {
            return;
        }
        AdvisedMethod other = first.putIfAbsent(List.of(cache, shape), advised);
        if (other != null && !other.toString().equals(advised.toString())) {
            LOG.warn(
                    other + " and " + advised + " share the cache '" + Names.printable(cache)
                            + "' and have no key, so they share one entry. Unless they return the same value, give each key = \"#root.methodName\"");
        }
    }
}
