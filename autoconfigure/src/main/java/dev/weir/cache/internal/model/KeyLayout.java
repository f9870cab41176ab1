package dev.weir.cache.internal.model;

import dev.weir.internal.key.KeyEncoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToIntFunction;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * The names of the cache's Redis keys, which are a stored format.
 *
 * <pre>
 * prefix:c:name:key            an entry; in a scoped cache, prefix:c:name:scope|key
 * prefix:c::all                versions of whole caches
 * prefix:c::scope:scope        versions of one scope
 * prefix:c::tag:tag            versions of one tag; in a scoped cache, prefix:c::tag:scope|tag
 * </pre>
 * <p>The name is the canonical one or, for the entries of Spring's cache annotations, {@link #springId}.
 *
 *
 * <p>A script must see an entry and its versions at once, so on Cluster they share a slot. One slot for everything
 * would load one shard, and lose the whole cache with it. So entries are spread over 64 partitions, each with a copy of
 * every version and a hash tag at the end of its keys. One server is the same with one partition and no hash tag.
 */
public final class KeyLayout {

    private static final int CLUSTER_PARTITIONS = 64;
    private static final int CLUSTER_SLOTS = 16_384;

    private final String base;
    private final String all;
    private final String[] suffixes;

    private KeyLayout(String prefix, String[] suffixes) {
        this.base = prefix + ":c:";
        this.all = base + ":all";
        this.suffixes = suffixes;
    }

    public static KeyLayout ofOneServer(String prefix) {
        return new KeyLayout(prefix, new String[] {""});
    }

    /** A partition's hash tag is the least number whose slot is in its 64th of the range, so shards get even shares. */
    public static KeyLayout ofCluster(String prefix, ToIntFunction<String> slotOf) {
        String[] suffixes = new String[CLUSTER_PARTITIONS];
        for (int number = 0, found = 0; found < suffixes.length; number++) {
            String suffix = "{" + number + "}";
            int partition = slotOf.applyAsInt(suffix) / (CLUSTER_SLOTS / CLUSTER_PARTITIONS);
            if (suffixes[partition] == null) {
                suffixes[partition] = suffix;
                found++;
            }
        }
        return new KeyLayout(prefix, suffixes);
    }

    /** Spring tells names apart by their exact text, and any text is a name. No canonical name begins with {@code @}. */
    public static String springId(String name) {
        return "@" + KeyEncoder.encodeName(name);
    }

    public int partitions() {
        return suffixes.length;
    }

    public String channel() {
        return base + ":invalidations";
    }

    public EntryAddress address(
            String cache, @Nullable String scope, String encodedKey, String shape, List<String> tags) {
        String within = scoped(scope, encodedKey);
        return new EntryAddress(cache, scope, base + cache + ":" + within, partitionOf(cache, within), shape, tags);
    }

    /** The keys that a script gets for an entry: its own, then its version keys. */
    public List<String> keys(EntryAddress address) {
        int partition = address.partition();
        List<String> keys = new ArrayList<>(3 + address.tags().size());
        keys.add(inPartition(address.key(), partition));
        keys.add(inPartition(all, partition));
        if (address.scope() != null) {
            keys.add(inPartition(scopeKey(address.scope()), partition));
        }
        for (String tag : address.tags()) {
            keys.add(inPartition(tag(address.scope(), tag).key(), partition));
        }
        return keys;
    }

    /** The ids of all the targets that invalidate an entry. */
    public List<String> targetIds(EntryAddress address) {
        List<String> ids = new ArrayList<>(4 + address.tags().size());
        ids.add(entry(address).id());
        ids.add(everything().id());
        ids.add(cache(address.cache(), null).id());
        if (address.scope() != null) {
            ids.add(cache(address.cache(), address.scope()).id());
        }
        for (String tag : address.tags()) {
            ids.add(tag(address.scope(), tag).id());
        }
        return ids;
    }

    public String inPartition(String key, int partition) {
        return key.concat(suffixes[partition]);
    }

    public InvalidationTarget entry(EntryAddress address) {
        return new InvalidationTarget(address.key(), "", address.partition(), address.cache());
    }

    /** One scope of a cache or, with none given, all of it. */
    public InvalidationTarget cache(String cache, @Nullable String scope) {
        return new InvalidationTarget(
                scope == null ? all : scopeKey(scope), cache, InvalidationTarget.EVERY_PARTITION, cache);
    }

    public InvalidationTarget tag(@Nullable String scope, String encodedTag) {
        return new InvalidationTarget(
                base + ":tag:" + scoped(scope, encodedTag), "", InvalidationTarget.EVERY_PARTITION, null);
    }

    public InvalidationTarget everything() {
        return new InvalidationTarget(all, "", InvalidationTarget.EVERY_PARTITION, null);
    }

    /** Returns the clear that covers a target, for when there are too many targets to remember. */
    public InvalidationTarget widen(InvalidationTarget target) {
        return target.cache() == null ? everything() : cache(target.cache(), null);
    }

    private String scopeKey(String scope) {
        return base + ":scope:" + scope;
    }

    private static String scoped(@Nullable String scope, String encoded) {
        return scope == null ? encoded : scope + "|" + encoded;
    }

    private int partitionOf(String cache, String within) {
        if (suffixes.length == 1) {
            return 0;
        }
        CRC32 checksum = new CRC32();
        checksum.update((cache + ":" + within).getBytes(StandardCharsets.US_ASCII));
        return (int) (checksum.getValue() % suffixes.length);
    }
}
