package dev.weir.actuate.internal;

import dev.weir.cache.internal.model.SharedKeys;
import dev.weir.keyspace.BigKey;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Adds up keys by the limit, cache or geo index that owns them: {@code <prefix>:<family>:<name>:…}. */
final class MemoryUse {

    /** Of each family. The names come from Redis, which may hold those of any past deployment. */
    private static final int MAX_NAMES = 2_000;

    private static final String SHARED = SharedKeys.PREFIX + ":";

    private static final class Sum {
        long keys;
        long bytes;

        Json toJson() {
            return new Json().put("keys", keys).put("bytes", bytes);
        }
    }

    private final int prefixLength;
    private final UnaryOperator<String> limitNames;
    private final UnaryOperator<String> cacheNames;
    private final Map<String, Sum> limits = new HashMap<>();
    private final Map<String, Sum> caches = new HashMap<>();
    private final Map<String, Sum> geoIndexes = new HashMap<>();
    private final Sum cacheVersions = new Sum();
    private final Sum other = new Sum();

    /** The functions turn a name as stored into the name as written, which several stored ones may share. */
    MemoryUse(String prefix, UnaryOperator<String> limitNames, UnaryOperator<String> cacheNames) {
        this.limitNames = limitNames;
        this.cacheNames = cacheNames;
        this.prefixLength = prefix.length() + 1;
    }

    /** Takes a key that starts with the prefix, or that of shared caches, and a colon. */
    void add(BigKey key) {
        int start = key.key().startsWith(SHARED) ? SHARED.length() : prefixLength;
        Sum sum = ownerOf(key.key().substring(start).split(":", 3));
        sum.keys++;
        sum.bytes += key.bytes();
    }

    Json addTo(Json report) {
        return report.put("limits", largestFirst(limits))
                .put("caches", largestFirst(caches))
                .put("geoIndexes", largestFirst(geoIndexes))
                .put("cacheVersions", cacheVersions.toJson())
                .put("other", other.toJson());
    }

    private Sum ownerOf(String[] parts) {
        if (parts.length < 3) {
            return other;
        }
        String name = parts[1];
        return switch (parts[0]) {
            case "l" -> named(limits, limitNames.apply(name));
            case "c" -> name.isEmpty() ? cacheVersions : named(caches, cacheNames.apply(name));
            case "g" -> named(geoIndexes, name);
            default -> other;
        };
    }

    private Sum named(Map<String, Sum> family, String name) {
        return family.size() < MAX_NAMES
                ? family.computeIfAbsent(name, first -> new Sum())
                : family.getOrDefault(name, other);
    }

    private static Json largestFirst(Map<String, Sum> family) {
        Json sums = new Json();
        family.entrySet().stream()
                .sorted(Map.Entry.comparingByValue(Comparator.comparingLong(sum -> -sum.bytes)))
                .forEachOrdered(
                        named -> sums.put(named.getKey(), named.getValue().toJson()));
        return sums;
    }
}
