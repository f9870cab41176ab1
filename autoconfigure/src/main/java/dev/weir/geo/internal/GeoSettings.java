package dev.weir.geo.internal;

import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The properties of geo search.
 *
 * @param url URL of a Redis that holds geo data alone. By default, the application's Redis holds it.
 * @param indexes Settings of each index, by name.
 */
public record GeoSettings(
        @Nullable String url, @DefaultValue Map<String, Index> indexes) {

    static final int MAX_SHARDS = 1024;

    /** Returns the shard counts by canonical name, and notes those that cannot be used. */
    Map<String, Integer> shardCounts(Problems problems) {
        Map<String, Integer> counts = new HashMap<>();
        indexes.forEach((name, index) -> {
            String where = "weir.geo.indexes." + name + ".shards";
            if (index.shards() < 1 || index.shards() > MAX_SHARDS) {
                problems.add(
                        where,
                        "must be from 1 to " + MAX_SHARDS + ", but is " + index.shards()
                                + ". Allow one shard for every 8,000 members");
                return;
            }
            Integer other = counts.put(Names.canonical(name), index.shards());
            if (other != null && other != index.shards()) {
                problems.add(where, "is " + index.shards() + ", but " + other + " under another spelling. Keep one");
            }
        });
        return counts;
    }

    /**
     * One index's properties.
     *
     * @param shards Number of Redis keys that the members are spread over, from 1 to 1024. Allow one for every 8,000
     *     members. It cannot change once the index has been written.
     */
    public record Index(@DefaultValue("1") int shards) {}
}
