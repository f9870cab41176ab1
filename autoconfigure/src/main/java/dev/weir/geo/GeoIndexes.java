package dev.weir.geo;

/**
 * The application's geo indexes. Inject this bean. Weir implements this interface, and may add methods to it.
 *
 * <pre>{@code
 * GeoIndex shops = geoIndexes.get("shops");
 * shops.put("a", Position.ofLonLat(116.48105, 39.996794));
 * List<Nearby> hits = shops.near("a", Within.km(20).limit(3));
 * }</pre>
 *
 * <h2>Where the data is</h2>
 *
 * <p>Indexes use the application's own Lettuce {@code RedisConnectionFactory}. Beside Jedis or Redisson, Weir opens a
 * connection for them. They connect on first use, and {@code weir.enabled=false} does not affect them.
 *
 * <p>Geo data does not expire, but Redis can lose or evict it. Give Redis persistence and a {@code maxmemory-policy} of
 * {@code noeviction} or {@code volatile-*}, or put the data on a server of its own with {@code weir.geo.url}:
 *
 * <ul>
 *   <li>{@code redis://[user:password@]host[:port][/database][?timeout=2s]}. Write a user who has no password as
 *       {@code user:@host};
 *   <li>{@code rediss://} for TLS, with the JVM's trust store;
 *   <li>{@code redis-sentinel://host:port,host:port#primary} for Sentinel. The URL cannot name a Cluster.
 * </ul>
 *
 * <h2>How many shards</h2>
 *
 * <p>By default an index is one sorted set. Keep that if it will never be on a Cluster. There, all its load would fall
 * on one server, and a key much larger than 1 MB stalls two servers while it migrates.
 *
 * <p>A member with a short name takes about 100 bytes. So set {@code weir.geo.indexes.<name>.shards} to one for every
 * 8,000 members that you expect: 16 for 100,000, and 128 for a million. The most is 1,024.
 * {@code keyspace.bigKeys("weir:*:g:*", 1)} shows the largest shard.
 *
 * <p>Members are spread by a hash of their name. Reading or writing one touches one shard, but a search costs Redis one
 * {@code GEOSEARCH} for each shard, all sent at once. If searches stay inside a city or a tenant, an index for each is
 * cheaper: {@code geoIndexes.get("shops-" + cityId)}.
 *
 * <h2>Changing the shard count</h2>
 *
 * <p>If the index can be empty for a while, stop its writers, change the count, call {@link GeoIndex#clear()}, and fill
 * it again. With no downtime, move to an index of another name:
 *
 * <ol>
 *   <li>Declare {@code shops-v2} with the new count, and deploy code that writes to both indexes.
 *   <li>Fill {@code shops-v2} from your database with {@link GeoIndex#putAll}.
 *   <li>Deploy code that uses only {@code shops-v2}, and then clear {@code shops}.
 * </ol>
 *
 * <p>If Redis holds the only copy, do the second step shard by shard. Pause moves and removals meanwhile, or a member
 * can keep its old place. {@code Keyspace} reads the application's Redis, and not {@code weir.geo.url}.
 *
 * <pre>{@code
 * keyspace.scan("weir:my-app:g:shops:[0-9]*")
 *         .flatMap(shard -> keyspace.scanSortedSet(shard, "*"))
 *         .map(Map.Entry::getKey)
 *         .forEach(member -> shops.position(member).ifPresent(at -> shopsV2.put(member, at)));
 * }</pre>
 */
public interface GeoIndexes {

    /**
     * The index of this name, spread over {@code weir.geo.indexes.<name>.shards} keys (default 1). An index needs no
     * declaration, and this call does not reach Redis. Names match as Boot's property names do, by letters and
     * digits alone in any case, so {@code bike-docks} and {@code bikeDocks} are one index.
     *
     * @throws IllegalArgumentException unless the name is an ASCII letter or digit followed by at most 199 of those,
     *     spaces and {@code -_.:}
     */
    GeoIndex get(String name);
}
