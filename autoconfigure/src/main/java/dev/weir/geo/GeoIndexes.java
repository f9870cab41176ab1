package dev.weir.geo;

/**
 * The application's geo indexes. Inject this bean. Weir implements this interface, and may add methods to it.
 *
 * <pre>{@code
 * GeoIndex shops = geoIndexes.get("shops");
 * shops.put("a", Position.ofLonLat(116.48105, 39.996794));
 * List<Nearby> hits = shops.near("a", Within.km(20).limit(3));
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
