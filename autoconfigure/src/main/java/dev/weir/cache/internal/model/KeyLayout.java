package dev.weir.cache.internal.model;

import dev.weir.internal.key.KeyEncoder;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The names of the cache's Redis keys, which are a stored format. Every key expires, but for an entry with {@code ttl:
 * never}.
 *
 * <pre>
 * prefix:c:name:key        an entry (EntryRecord); in a scoped cache, prefix:c:name:scope|key
 * prefix:c::all            the version of each cache, and the epoch
 * prefix:c::scope:scope    the version of each cache in one scope
 * prefix:c::tag:tag        the version of one tag in each cache; for scoped caches, prefix:c::tag:scope|tag
 * prefix:c::tables         the version of each database table (TableNames)
 * prefix:c::guards         the invalidations of the writes in progress (guards.lua)
 * prefix:c::invalidations  the channel (InvalidationChannel)
 * </pre>
 *
 * <p>A key, scope or tag is encoded by {@link KeyEncoder}, and hashed if it holds {@link Secrets}. A version key is a
 * hash, whose fields {@code common.lua} describes. On a sharded Redis, each key ends in the hash tag of its partition
 * ({@code Partitions}).
 *
 * <p>The name is in lower case, with only its letters and digits. Entries of Spring's annotations have the name {@link
 * #springId} instead, as 0.2.0 stored them there, and an invalidation or a put covers both names. Where all {@code
 * Cached} methods of one spelling store one type, Spring's annotations use their entries. A cache that applications
 * share has {@link SharedKeys}.
 */
public final class KeyLayout {

    private static final int MOST_CLEARS = 5_000;

    private final String base;
    private final String tags;
    private final String scopes;
    private final String tables;
    private final String channel;
    private final InvalidationTarget everything;

    public KeyLayout(String prefix) {
        this.base = prefix + ":c:";
        this.tags = base + ":tag:";
        this.scopes = base + ":scope:";
        this.tables = base + ":tables";
        this.channel = base + ":invalidations";
        this.everything = new InvalidationTarget(base + ":all", "", false, null);
    }

    /**
     * Spring tells names apart by their exact text, and any text is a name. No canonical name begins with {@code @}.
     */
    public static String springId(String name) {
        return "@" + KeyEncoder.encodeName(name);
    }

    public static boolean isSprings(String cache) {
        return cache.startsWith("@");
    }

    public String channel() {
        return channel;
    }

    /** Returns the channels of those who must hear of the targets, one on each line. */
    public String channelsOf(Collection<InvalidationTarget> targets) {
        if (targets.stream().noneMatch(SharedKeys::isShared)) {
            return channel;
        }
        return targets.stream().allMatch(SharedKeys::isShared)
                ? SharedKeys.CHANNEL
                : channel + "\n" + SharedKeys.CHANNEL;
    }

    public String guards() {
        return base + ":guards";
    }

    /** Returns the {@code SCAN} pattern of a cache's entries. */
    public String entriesOf(String cache) {
        return KeyEncoder.patternFor(startOf(cache));
    }

    /** Returns what the keys of a cache's entries begin with. */
    private String startOf(String cache) {
        return (SharedKeys.isShared(cache) ? SharedKeys.BASE : base) + cache + ":";
    }

    /** Returns what follows {@code prefix:c:} in one of these keys. */
    public String afterPrefix(String redisKey) {
        return redisKey.substring((redisKey.startsWith(SharedKeys.BASE) ? SharedKeys.BASE : base).length());
    }

    /** Takes the scope and the key encoded, with any secret in clear. */
    public EntryAddress address(String cache, @Nullable String scope, String key, String shape, List<String> tags) {
        String start = startOf(cache);
        String storedScope = stored(scope);
        String clear = scoped(scope, key);
        String stored = scoped(storedScope, Secrets.storedKey(cache, key));
        // No older release has shared caches.
        String clearKey = stored.equals(clear) || SharedKeys.isShared(cache) ? null : start + clear;
        return new EntryAddress(cache, storedScope, start + stored, shape, shape, tags, List.of(), clearKey);
    }

    /** Returns the address, with no shape and no tags, of an entry's Redis key. That may have its hash tag. */
    public EntryAddress addressOf(String redisKey) {
        String key = redisKey.replaceFirst("\\{\\d+}$", "");
        String[] parts = afterPrefix(key).split(":", 2);
        return new EntryAddress(parts[0], scopeIn(parts[1]), key, "", "", List.of(), List.of(), null);
    }

    /** Stands for some tables' versions, where an entry's address is needed to find the partition and the backlog. */
    public EntryAddress addressOfTables(List<String> names) {
        return new EntryAddress("", null, tables, "", "", List.of(), names, null);
    }

    /** Returns where older releases have an entry whose key holds a secret, or null. It is only for reading. */
    public @Nullable EntryAddress inClear(EntryAddress address) {
        return address.clearKey() == null
                ? null
                : addressOf(address.clearKey())
                        .withShape(address.shape())
                        .withTags(address.tags())
                        .withTables(address.tables());
    }

    /** Returns the user's key in an entry's address. */
    public String keyIn(EntryAddress address) {
        return withoutScope(scopedKeyIn(address));
    }

    /** Returns the user's key, after the scope and a bar if there is one. */
    public String scopedKeyIn(EntryAddress address) {
        return address.key().substring(startOf(address.cache()).length());
    }

    /** Returns the keys that a script gets for an entry: its own, then its version keys. The list may be changed. */
    public List<String> keys(EntryAddress address) {
        List<String> keys = new ArrayList<>(4);
        keys.add(address.key());
        versionsOf(address).forEach(version -> keys.add(version.key()));
        return keys;
    }

    /**
     * The field of an entry's version keys. A shared cache has keys of its own, so that they expire with its entries.
     */
    public static String versionField(EntryAddress address) {
        return SharedKeys.isShared(address.cache()) ? "=" : address.cache();
    }

    /** Returns the ids of all the targets that invalidate an entry. */
    public List<String> targetIds(EntryAddress address) {
        List<String> ids = new ArrayList<>(4 + address.tags().size());
        ids.add(address.key());
        ids.add(everything.id());
        versionsOf(address).forEach(version -> ids.add(version.id()));
        if (!address.tables().isEmpty()) {
            ids.add(tables);
            address.tables().forEach(table -> ids.add(table(table).id()));
        }
        return ids;
    }

    /** Returns an entry's versions, in the order in which its digest takes them. The first one's key has the epoch. */
    private List<InvalidationTarget> versionsOf(EntryAddress address) {
        List<InvalidationTarget> versions = new ArrayList<>(2 + address.tags().size());
        if (SharedKeys.isShared(address.cache())) {
            versions.addAll(SharedKeys.versionsOf(address.cache()));
            if (!address.tags().isEmpty()) {
                // Tags are the application's own, and too many of them are replaced by a clear of all its caches.
                versions.add(everything);
            }
        } else {
            versions.add(cacheVersion(address.cache(), null));
        }
        if (address.scope() != null) {
            versions.add(cacheVersion(address.cache(), address.scope()));
        }
        address.storedTags().forEach(tag -> versions.add(tagVersion(address.scope(), tag)));
        return versions;
    }

    public InvalidationTarget entry(EntryAddress address) {
        return new InvalidationTarget(address.key(), "", true, address.cache(), address.clearKey());
    }

    /** One scope of a cache or, with none given, all of it. */
    public InvalidationTarget cache(String cache, @Nullable String scope) {
        InvalidationTarget stored = cacheVersion(cache, stored(scope));
        return SharedKeys.isShared(stored)
                ? stored
                : stored.withClearKey(cacheVersion(cache, scope).key());
    }

    private InvalidationTarget cacheVersion(String cache, @Nullable String scope) {
        return SharedKeys.isShared(cache)
                ? SharedKeys.version(cache, scope)
                : new InvalidationTarget(scope == null ? everything.key() : scopes + scope, cache, false, cache);
    }

    public InvalidationTarget tag(@Nullable String scope, String tag) {
        return tagVersion(stored(scope), Secrets.stored(tag))
                .withClearKey(tagVersion(scope, tag).key());
    }

    private InvalidationTarget tagVersion(@Nullable String scope, String tag) {
        return new InvalidationTarget(tags + scoped(scope, tag), "", false, null);
    }

    public boolean isTag(InvalidationTarget target) {
        return target.key().startsWith(tags);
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

    /** All of this application's caches, but for those that it shares. */
    public InvalidationTarget everything() {
        return everything;
    }

    /** Returns the target that has this id, or null if no target of this application has. */
    public @Nullable InvalidationTarget target(String id) {
        if (id.startsWith(SharedKeys.CACHE)) {
            return new InvalidationTarget(
                    id, "", false, id.substring(SharedKeys.CACHE.length()).split(":", 2)[0]);
        }
        int nameLength = id.startsWith(base) || id.startsWith(SharedKeys.BASE)
                ? afterPrefix(id).indexOf(':')
                : -1;
        if (nameLength < 0) {
            return null;
        }
        String[] parts = id.split("\t", 2);
        if (parts.length == 2) {
            return parts[0].equals(tables)
                    ? table(parts[1])
                    : new InvalidationTarget(parts[0], parts[1], false, parts[1]);
        }
        boolean isEntry = nameLength > 0;
        return new InvalidationTarget(id, "", isEntry, isEntry ? afterPrefix(id).substring(0, nameLength) : null);
    }

    /** Takes a target as an older release names it, and returns it with any secret hashed. */
    public InvalidationTarget hashed(InvalidationTarget clear) {
        if (clear.isEntry()) {
            EntryAddress at = addressOf(clear.key());
            return entry(address(at.cache(), at.scope(), keyIn(at), "", List.of()));
        }
        if (isTag(clear)) {
            String scopedTag = clear.key().substring(tags.length());
            return tag(scopeIn(scopedTag), withoutScope(scopedTag));
        }
        return clear.key().startsWith(scopes) ? cache(clear.field(), clear.key().substring(scopes.length())) : clear;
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
        if (isTable(target)) {
            return allTables();
        }
        return SharedKeys.isShared(target) ? SharedKeys.EVERYTHING : everything;
    }

    private static @Nullable String stored(@Nullable String scope) {
        return scope == null ? null : Secrets.stored(scope);
    }

    private static String scoped(@Nullable String scope, String encoded) {
        return scope == null ? encoded : scope + "|" + encoded;
    }

    private static @Nullable String scopeIn(String scoped) {
        int bar = scoped.indexOf('|');
        return bar < 0 ? null : scoped.substring(0, bar);
    }

    private static String withoutScope(String scoped) {
        return scoped.substring(scoped.indexOf('|') + 1);
    }
}
