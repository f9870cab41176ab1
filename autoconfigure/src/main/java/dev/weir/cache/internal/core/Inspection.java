package dev.weir.cache.internal.core;

import dev.weir.cache.internal.model.CacheUses;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.EntryInfo;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.remote.RedisBackend;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/** Looks into one cache for an operator, and never at a value. */
public record Inspection(NamedCache cache, KeyLayout layout) {

    /**
     * Where an entry is, as it may be shown.
     *
     * @param home the cache that the application's own manager chose, as for a tenant; empty if it chose none
     * @param scope empty if the cache has none
     */
    public record Shown(String home, String scope, String key) {
        /** Hides what the cache's uses mark as secret. Doing that twice changes nothing. */
        public Shown under(CacheUses uses) {
            return new Shown(home, uses.shownScope(scope), uses.shownKey(key));
        }
    }

    public Shown shown(String redisKey) {
        EntryAddress address = layout.addressOf(redisKey);
        return new Shown(
                        cache.ids().contains(address.cache())
                                ? ""
                                : address.cache().substring(1),
                        Objects.toString(address.scope(), ""),
                        layout.keyIn(address))
                .under(cache.uses());
    }

    /** Returns an entry's Redis key, with a fingerprint in place of each secret. */
    public String withoutSecrets(String redisKey) {
        EntryAddress address = layout.addressOf(redisKey);
        String stored = scopedKeyOf(address);
        Shown shown = shown(redisKey);
        return address.key().substring(0, address.key().length() - stored.length())
                + (shown.scope.isEmpty() ? "" : shown.scope + "|")
                + shown.key
                + redisKey.substring(address.key().length());
    }

    public List<EntryAddress> addressesOf(List<InvalidationTarget> entries) {
        return entries.stream()
                .map(entry -> layout.addressOf(entry.key()))
                .map(at -> at.withShape(cache.anyShape))
                .toList();
    }

    /** Returns what an address has in common with those of the same key and scope in other homes. */
    public String scopedKeyOf(EntryAddress address) {
        return layout.scopedKeyIn(address);
    }

    public CompletableFuture<List<EntryInfo>> inRedis(EntryAddress address) {
        RedisBackend redis = cache.backend().redis();
        return redis == null ? CompletableFuture.completedFuture(List.of()) : redis.describe(address, cache.policy());
    }

    /** Describes the entries in this node's memory, by {@link #scopedKeyOf}. */
    public List<EntryInfo> inMemory(Predicate<String> scopedKey) {
        return cache.local().describe(address -> scopedKey.test(scopedKeyOf(address)), cache.policy()).stream()
                .map(this::withoutSecretTags)
                .toList();
    }

    /** A node's answer passes through Redis. */
    private EntryInfo withoutSecretTags(EntryInfo entry) {
        List<String> tags =
                entry.address().tags().stream().map(cache.uses()::shownKey).toList();
        return new EntryInfo(entry.address().withTags(tags), entry.ageMillis(), entry.remainingMillis(), entry.bytes());
    }
}
