package dev.weir.geo.internal;

import dev.weir.geo.GeoIndex;
import dev.weir.geo.Nearby;
import dev.weir.geo.Position;
import dev.weir.geo.Within;
import dev.weir.internal.config.Names;
import dev.weir.internal.redis.ApplicationRedis;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.data.geo.Distance;
import org.springframework.data.geo.Point;
import org.springframework.data.redis.RedisSystemException;
import org.springframework.data.redis.connection.RedisGeoCommands.GeoLocation;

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
        GeoLocation<byte[]> row = row(member, position);
        shardCount.claim();
        add(layout.keyOf(row.getName()), List.of(row));
    }

    @Override
    public void putAll(Map<String, Position> members) {
        Map<Integer, List<GeoLocation<byte[]>>> byShard = new HashMap<>();
        members.forEach((member, position) -> {
            GeoLocation<byte[]> row = row(member, position);
            byShard.computeIfAbsent(layout.shardOf(row.getName()), shard -> new ArrayList<>())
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

    private static GeoLocation<byte[]> row(String member, @Nullable Position position) {
        byte[] bytes = Layout.member(member);
        if (position == null) {
            throw new IllegalArgumentException(
                    "Geo member '" + Names.printable(member) + "' has a null position. Nothing was written.");
        }
        return new GeoLocation<>(bytes, Earth.onGrid(position));
    }

    private void add(byte[] key, List<GeoLocation<byte[]>> rows) {
        redis.call(c -> c.geoCommands().geoAdd(key, rows));
    }

    @Override
    public boolean remove(String member) {
        byte[] bytes = Layout.member(member);
        shardCount.check();
        return redis.call(c -> c.geoCommands().geoRemove(layout.keyOf(bytes), bytes)) > 0;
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
        List<Point> points = redis.call(c -> c.geoCommands().geoPos(layout.keyOf(bytes), bytes));
        return only(points).map(point -> Position.ofLonLat(point.getX(), point.getY()));
    }

    @Override
    public Optional<String> geohash(String member) {
        byte[] bytes = Layout.member(member);
        shardCount.checkForRead();
        return only(redis.call(c -> c.geoCommands().geoHash(layout.keyOf(bytes), bytes)));
    }

    private static <T> Optional<T> only(List<T> reply) {
        return reply.stream().filter(Objects::nonNull).findFirst();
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
            return new Search(redis, within).aroundMember(layout.keyOf(member), member);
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
        return new Search(redis, within).around(layout.shardKeys(), Objects.requireNonNull(center, "center"));
    }

    @Override
    public String toString() {
        return "GeoIndex[" + name + ", " + layout.shardKeys().size() + " shard(s)]";
    }
}
