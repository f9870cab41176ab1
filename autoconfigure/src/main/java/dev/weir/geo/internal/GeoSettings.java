package dev.weir.geo.internal;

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

    /**
     * One index's properties.
     *
     * @param shards Number of Redis keys that the members are spread over.
     */
    public record Index(@DefaultValue("1") int shards) {}
}
