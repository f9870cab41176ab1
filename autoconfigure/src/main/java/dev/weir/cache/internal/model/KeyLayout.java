package dev.weir.cache.internal.model;

import dev.weir.internal.key.KeyEncoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/**
 * The names of the cache's Redis keys, which are a stored format.
 *
 * <pre>
 * prefix:c:name:key            an entry; in a scoped cache, prefix:c:name:scope|key
 * prefix:c::all                versions of whole caches
 * prefix:c::scope:scope        versions of one scope
 * prefix:c::tag:tag            versions of one tag; in a scoped cache, prefix:c::tag:scope|tag
 * prefix:c::tables             versions of database tables
 * prefix:c::guards             the invalidations of the writes in progress
 * </pre>
 *
 * <p>The name is the canonical one or, for the entries of Spring's cache annotations, {@link #springId}. See also
 * {@link SharedKeys}.
 *
 * <p>A script must see an entry and its versions at once, so on a sharded Redis they share a slot. One slot for everything
 * would load one shard, and lose the whole cache with it. So entries are spread over 64 partitions, each with a copy of
 * every version and a hash tag at the end of its keys. One server is the same with the one partition {@link #WHOLE}
 * and no hash tag. Which of the two applies can change while the application runs.
 *
 * <p>Tables change with every commit, so their versions are in one partition only, and are read apart from the entry.
 */
public final class KeyLayout {

    public static final int SHARDED_PARTITIONS = 64;

    /** The partition of a Redis that is not sharded. */
    public static final int WHOLE = SHARDED_PARTITIONS;

    private static final int MOST_CLEARS = 5_000;
    private static final int SLOTS = 16_384;
    private static final String[] SUFFIXES = suffixes();

    private final String base;
    private final String all;
    private final String tables;
    private final String channel;
    private final BooleanSupplier sharded;

    public KeyLayout(String prefix, BooleanSupplier sharded) {
        this.base = prefix + ":c:";
        this.all = base + ":all";
        this.tables = base + ":tables";
        this.channel = base + ":invalidations";
        this.sharded = sharded;
    }

    /** A partition's hash tag is the least number whose slot is in its 64th of the range, so shards get even shares. */
    private static String[] suffixes() {
        String[] suffixes = new String[SHARDED_PARTITIONS + 1];
        suffixes[WHOLE] = "";
        for (int number = 0, found = 0; found < SHARDED_PARTITIONS; number++) {
            String suffix = "{" + number + "}";
            int partition = ClusterSlotHashUtil.calculateSlot(suffix) / (SLOTS / SHARDED_PARTITIONS);
            if (suffixes[partition] == null) {
                suffixes[partition] = suffix;
                found++;
            }
        }
        return suffixes;
    }

    /** Spring tells names apart by their exact text, and any text is a name. No canonical name begins with {@code @}. */
    public static String springId(String name) {
        return "@" + KeyEncoder.encodeName(name);
    }

    public static boolean isSprings(String cache) {
        return cache.startsWith("@");
    }

    private String baseOf(String cache) {
        return SharedKeys.isShared(cache) ? SharedKeys.BASE : base;
    }

    public int partitionOf(EntryAddress address) {
        return sharded.getAsBoolean() ? shardedPartitionOf(address.key()) : WHOLE;
    }

    /** Returns the partition that an entry's key has when Redis is sharded. */
    public int shardedPartitionOf(String key) {
        CRC32 checksum = new CRC32();
        checksum.update(key.substring((key.startsWith(SharedKeys.BASE) ? SharedKeys.BASE : base).length())
                .getBytes(StandardCharsets.US_ASCII));
        return (int) (checksum.getValue() % SHARDED_PARTITIONS);
    }

    /** Returns the partitions that hold a target: one for an entry or a table, and all for any other version. */
    public IntStream partitionsOf(InvalidationTarget target) {
        if (!sharded.getAsBoolean()) {
            return IntStream.of(WHOLE);
        }
        return target.isEntry() || isTable(target)
                ? IntStream.of(shardedPartitionOf(target.key()))
                : IntStream.range(0, SHARDED_PARTITIONS);
    }

    public boolean isInUse(int partition) {
        return sharded.getAsBoolean() == (partition != WHOLE);
    }

    /** Returns keys of two slots that lie far apart, with which a sharded Redis refuses any script. */
    public List<String> keysOfTwoShards() {
        return List.of(inPartition(all, 0), inPartition(all, SHARDED_PARTITIONS - 1));
    }

    public String channel() {
        return channel;
    }

    /** Returns the channels of those who must hear of the targets, one on each line. */
    public String channelsOf(Collection<InvalidationTarget> targets) {
        boolean shared = false;
        boolean own = false;
        for (InvalidationTarget target : targets) {
            shared |= SharedKeys.isShared(target);
            own |= !SharedKeys.isShared(target);
        }
        return !shared ? channel : own ? channel + "\n" + SharedKeys.CHANNEL : SharedKeys.CHANNEL;
    }

    public String guards() {
        return base + ":guards";
    }

    /** Returns the {@code SCAN} pattern of a cache's entries. */
    public String entriesOf(String cache) {
        return KeyEncoder.patternFor(baseOf(cache) + cache + ":");
    }

    /** Returns the address, with no shape and no tags, of a key that matches {@link #entriesOf}. */
    public EntryAddress addressOf(String cache, String redisKey) {
        String key = redisKey.replaceFirst("\\{\\d+}$", "");
        int bar = key.indexOf('|', startOfKey(cache));
        return new EntryAddress(
                cache, bar < 0 ? null : key.substring(startOfKey(cache), bar), key, "", "", List.of(), List.of(), null);
    }

    /** Returns the user's key in an entry's address. */
    public String keyIn(EntryAddress address) {
        return address.key()
                .substring(startOfKey(address.cache())
                        + scoped(address.scope(), "").length());
    }

    /** Returns the user's key, after the scope and a bar if there is one. */
    public String scopedKeyIn(EntryAddress address) {
        return address.key().substring(startOfKey(address.cache()));
    }

    /** Returns the address, with no shape and no tags, of an entry's Redis key. */
    public EntryAddress addressOf(String redisKey) {
        int start = (redisKey.startsWith(SharedKeys.BASE) ? SharedKeys.BASE : base).length();
        return addressOf(redisKey.substring(start, redisKey.indexOf(':', start)), redisKey);
    }

    private int startOfKey(String cache) {
        return baseOf(cache).length() + cache.length() + 1;
    }

    /** Returns the target that has this id, or null if no target of this application has. */
    public @Nullable InvalidationTarget target(String id) {
        if (id.startsWith(SharedKeys.CACHE)) {
            return new InvalidationTarget(
                    id, "", false, id.substring(SharedKeys.CACHE.length()).split(":", 2)[0]);
        }
        String start = id.startsWith(SharedKeys.BASE) ? SharedKeys.BASE : base;
        int tab = id.indexOf('\t');
        int nameEnd = id.indexOf(':', start.length());
        if (!id.startsWith(start) || nameEnd < 0) {
            return null;
        }
        if (tab >= 0) {
            String key = id.substring(0, tab);
            String field = id.substring(tab + 1);
            return key.equals(tables) ? table(field) : new InvalidationTarget(key, field, false, field);
        }
        boolean isEntry = nameEnd > start.length();
        return new InvalidationTarget(id, "", isEntry, isEntry ? id.substring(start.length(), nameEnd) : null);
    }

    /** Takes the scope and the key encoded, with any {@link Secrets} in clear. */
    public EntryAddress address(String cache, @Nullable String scope, String key, String shape, List<String> tags) {
        String start = baseOf(cache) + cache + ":";
        String storedScope = stored(scope);
        String clear = scoped(scope, key);
        String stored = scoped(storedScope, Secrets.storedKey(cache, key));
        // No older release has shared caches.
        String clearKey = stored.equals(clear) || SharedKeys.isShared(cache) ? null : start + clear;
        return new EntryAddress(cache, storedScope, start + stored, shape, shape, tags, List.of(), clearKey);
    }

    /** Returns where older releases have an entry whose key holds a secret, or null. It is only for reading. */
    public @Nullable EntryAddress inClear(EntryAddress address) {
        return address.clearKey() == null
                ? null
                : addressOf(address.cache(), address.clearKey())
                        .withShape(address.shape())
                        .withTags(address.tags())
                        .withTables(address.tables());
    }

    /** Takes a target as an older release names it, and returns it with any secret hashed. */
    public InvalidationTarget hashed(InvalidationTarget clear) {
        if (clear.isEntry()) {
            EntryAddress at = addressOf(clear.key());
            return entry(address(at.cache(), at.scope(), keyIn(at), "", List.of()));
        }
        if (isTag(clear)) {
            String name = clear.key().substring(tagKey(null, "").length());
            int bar = name.indexOf('|');
            return tag(bar < 0 ? null : name.substring(0, bar), name.substring(bar + 1));
        }
        String scopes = base + ":scope:";
        return clear.key().startsWith(scopes) ? cache(clear.field(), clear.key().substring(scopes.length())) : clear;
    }

    /** The field of an entry's version keys. A shared cache has keys of its own, so that they expire with its entries. */
    public static String versionField(EntryAddress address) {
        return SharedKeys.isShared(address.cache()) ? "=" : address.cache();
    }

    /** The keys that a script gets for an entry: its own, then its version keys. */
    public List<String> keys(EntryAddress address) {
        int partition = partitionOf(address);
        List<String> keys = new ArrayList<>(3 + address.tags().size());
        keys.add(inPartition(address.key(), partition));
        if (SharedKeys.isShared(address.cache())) {
            keys.add(inPartition(SharedKeys.ALL, partition));
            SharedKeys.withEnclosing(address.cache())
                    .forEach(cache -> keys.add(inPartition(SharedKeys.CACHE + cache, partition)));
        }
        // Tags are the application's own, and too many of them are replaced by a clear of all its caches.
        if (!SharedKeys.isShared(address.cache()) || !address.tags().isEmpty()) {
            keys.add(inPartition(all, partition));
        }
        if (address.scope() != null) {
            keys.add(inPartition(versionKey(address.cache(), address.scope()), partition));
        }
        for (String tag : address.storedTags()) {
            keys.add(inPartition(tagKey(address.scope(), tag), partition));
        }
        return keys;
    }

    /** The ids of all the targets that invalidate an entry. */
    public List<String> targetIds(EntryAddress address) {
        List<String> ids = new ArrayList<>(4 + address.tags().size());
        ids.add(entry(address).id());
        ids.add(everything().id());
        if (SharedKeys.isShared(address.cache())) {
            ids.add(SharedKeys.ALL);
            SharedKeys.withEnclosing(address.cache()).forEach(cache -> ids.add(SharedKeys.CACHE + cache));
        } else {
            ids.add(cache(address.cache(), null).id());
        }
        if (address.scope() != null) {
            ids.add(cache(address.cache(), address.scope()).id());
        }
        for (String tag : address.storedTags()) {
            ids.add(tagKey(address.scope(), tag));
        }
        if (!address.tables().isEmpty()) {
            ids.add(tables);
            address.tables().forEach(table -> ids.add(table(table).id()));
        }
        return ids;
    }

    public String inPartition(String key, int partition) {
        return key.concat(SUFFIXES[partition]);
    }

    public InvalidationTarget entry(EntryAddress address) {
        return new InvalidationTarget(address.key(), "", true, address.cache(), address.clearKey());
    }

    /** One scope of a cache or, with none given, all of it. */
    public InvalidationTarget cache(String cache, @Nullable String scope) {
        String key = versionKey(cache, stored(scope));
        return SharedKeys.isShared(cache)
                ? new InvalidationTarget(key, "", false, cache)
                : new InvalidationTarget(key, cache, false, cache, ifOther(versionKey(cache, scope), key));
    }

    private String versionKey(String cache, @Nullable String scope) {
        if (SharedKeys.isShared(cache)) {
            return SharedKeys.CACHE + cache + (scope == null ? "" : ":" + scope);
        }
        return scope == null ? all : base + ":scope:" + scope;
    }

    public InvalidationTarget tag(@Nullable String scope, String tag) {
        String key = tagKey(stored(scope), Secrets.stored(tag));
        return new InvalidationTarget(key, "", false, null, ifOther(tagKey(scope, tag), key));
    }

    private String tagKey(@Nullable String scope, String tag) {
        return base + ":tag:" + scoped(scope, tag);
    }

    public boolean isTag(InvalidationTarget target) {
        return target.key().startsWith(":tag:", base.length());
    }

    /** Takes one of {@link TableNames}. */
    public InvalidationTarget table(String table) {
        return new InvalidationTarget(tables, table, false, null);
    }

    public InvalidationTarget allTables() {
        return table("");
    }

    public boolean isTable(InvalidationTarget target) {
        return target.key().equals(tables);
    }

    /** Stands for some tables' versions, where an entry's address is needed to find the partition and the backlog. */
    public EntryAddress addressOfTables(List<String> names) {
        return new EntryAddress("", null, tables, "", "", List.of(), names, null);
    }

    public InvalidationTarget everything() {
        return new InvalidationTarget(all, "", false, null);
    }

    public InvalidationTarget everythingShared() {
        return new InvalidationTarget(SharedKeys.ALL, "", false, null);
    }

    /** Returns the clears that cover the targets, for when there are too many to remember. */
    public List<InvalidationTarget> widen(Collection<InvalidationTarget> targets) {
        List<InvalidationTarget> clears = targets.stream()
                .map(target -> target.cache() == null ? everythingAround(target) : cache(target.cache(), null))
                .distinct()
                .toList();
        return clears.size() <= MOST_CLEARS
                ? clears
                : clears.stream().map(this::everythingAround).distinct().toList();
    }

    private InvalidationTarget everythingAround(InvalidationTarget target) {
        return isTable(target) ? allTables() : SharedKeys.isShared(target) ? everythingShared() : everything();
    }

    private static String scoped(@Nullable String scope, String encoded) {
        return scope == null ? encoded : scope + "|" + encoded;
    }

    private static @Nullable String stored(@Nullable String scope) {
        return scope == null ? null : Secrets.stored(scope);
    }

    private static @Nullable String ifOther(String clearKey, String key) {
        return clearKey.equals(key) ? null : clearKey;
    }
}
