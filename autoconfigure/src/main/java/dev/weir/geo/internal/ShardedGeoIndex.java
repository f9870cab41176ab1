package dev.weir.geo.internal;

import dev.weir.geo.GeoIndex;
import dev.weir.geo.Nearby;
import dev.weir.geo.Position;
import dev.weir.geo.Within;
import dev.weir.internal.config.Names;
import dev.weir.internal.redis.ApplicationRedis;
import io.lettuce.core.GeoCoordinates;
import io.lettuce.core.GeoSearch;
import io.lettuce.core.GeoValue;
import io.lettuce.core.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.data.geo.Distance;
import org.springframework.data.redis.RedisSystemException;

/** A geo index over one or more sorted sets, as {@link Layout} places them. */
final class ShardedGeoIndex implements GeoIndex {

    /** Keeps one {@code GEOADD} to a millisecond or two of Redis's time. */
    private static final int MEMBERS_PER_WRITE = 500;

    private final ApplicationRedis redis;
    private final String name;
    private final Layout layout;
    private final ShardCount shardCount;

    ShardedGeoIndex(ApplicationRedis redis, String name, Layout layout) {
        this.redis = redis;
        this.name = name;
        this.layout = layout;
        this.shardCount = new ShardCount(redis, name, layout);
    }

    @Override
    public void put(String member, Position position) {
        putAll(Collections.singletonMap(member, position));
    }

    @Override
    public void putAll(Map<String, Position> members) {
        Map<Integer, List<GeoValue<byte[]>>> byShard = new HashMap<>();
        members.forEach((member, position) -> {
            GeoValue<byte[]> row = row(member, position);
            byShard.computeIfAbsent(layout.shardOf(row.getValue()), shard -> new ArrayList<>())
                    .add(row);
        });
        if (byShard.isEmpty()) {
            return;
        }
        shardCount.claim();
        byShard.forEach((shard, rows) -> {
            for (int from = 0; from < rows.size(); from += MEMBERS_PER_WRITE) {
                add(layout.shardKeys().get(shard), rows.subList(from, Math.min(from + MEMBERS_PER_WRITE, rows.size())));
            }
        });
    }

    private static GeoValue<byte[]> row(String member, @Nullable Position position) {
        byte[] bytes = Layout.member(member);
        if (position == null) {
            throw new IllegalArgumentException(
                    "Geo member '" + Names.printable(member) + "' has a null position. Nothing was written.");
        }
        Position stored = Earth.onGrid(position);
        return GeoValue.just(stored.longitude(), stored.latitude(), bytes);
    }

    @SuppressWarnings("unchecked") // Java has no arrays of a generic type.
    private void add(byte[] key, List<GeoValue<byte[]>> rows) {
        GeoValue<byte[]>[] values = (GeoValue<byte[]>[]) rows.toArray(GeoValue<?>[]::new);
        redis.send(commands -> commands.geoadd(key, values));
    }

    @Override
    public boolean remove(String member) {
        byte[] bytes = Layout.member(member);
        shardCount.check();
        return redis.send(commands -> commands.zrem(layout.keyOf(bytes), bytes)) > 0;
    }

    @Override
    public void clear() {
        // Every possible shard, since the stored count may be another, or lost. The count goes last, so that a clear
        // that fails half-way leaves the rest guarded.
        List<byte[]> keys = layout.shardKeys(GeoSettings.MAX_SHARDS);
        redis.atOnce(commands -> keys.stream().map(commands::unlink).toList());
        shardCount.forget();
    }

    @Override
    public long size() {
        shardCount.checkForRead();
        List<Long> sizes = redis.atOnce(
                commands -> layout.shardKeys().stream().map(commands::zcard).toList());
        return sizes.stream().mapToLong(Long::longValue).sum();
    }

    @Override
    public Optional<Position> position(String member) {
        byte[] bytes = Layout.member(member);
        shardCount.checkForRead();
        List<GeoCoordinates> points = redis.send(commands -> commands.geopos(layout.keyOf(bytes), bytes));
        return points.stream()
                .filter(Objects::nonNull)
                .findFirst()
                .map(point -> Position.ofLonLat(
                        point.getX().doubleValue(), point.getY().doubleValue()));
    }

    @Override
    public Optional<String> geohash(String member) {
        byte[] bytes = Layout.member(member);
        shardCount.checkForRead();
        List<Value<String>> hashes = redis.send(commands -> commands.geohash(layout.keyOf(bytes), bytes));
        return hashes.stream().flatMap(Value::stream).findFirst();
    }

    @Override
    public Optional<Distance> distance(String from, String to) {
        Optional<Position> start = position(from);
        Optional<Position> end = position(to);
        return start.flatMap(a -> end.map(b -> Earth.between(a, b)));
    }

    @Override
    public List<Nearby> near(String member, Within within) {
        if (layout.shardKeys().size() == 1) {
            List<Nearby> hits = nearInOneRoundTrip(Layout.member(member), within);
            if (!hits.isEmpty()) {
                return hits;
            }
        }
        Position center = position(member)
                .orElseThrow(() -> new NoSuchElementException("Geo index '" + name + "' has no member '"
                        + Names.printable(member) + "' to search around. Put it first, or search around a Position."));
        return near(center, within);
    }

    /** Empty if the member is unknown, for which Redis gives an error or, when the key is missing too, no hits. */
    private List<Nearby> nearInOneRoundTrip(byte[] member, Within within) {
        shardCount.checkForRead();
        try {
            return Search.run(redis, layout.shardKeys(), GeoSearch.fromMember(member), within);
        } catch (RedisSystemException e) {
            if (String.valueOf(e.getMostSpecificCause().getMessage()).contains("member")) {
                return List.of();
            }
            throw e;
        }
    }

    @Override
    public List<Nearby> near(Position center, Within within) {
        shardCount.checkForRead();
        Position from = Earth.onGrid(center);
        return Search.run(
                redis, layout.shardKeys(), GeoSearch.fromCoordinates(from.longitude(), from.latitude()), within);
    }

    @Override
    public String toString() {
        return "GeoIndex[" + name + ", " + layout.shardKeys().size() + " shard(s)]";
    }
}
