package dev.weir.benchmarks;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;

/** What the work costs with no library around it. */
final class Floors {

    private Floors() {}

    static Workload get(int port) {
        PlainRedis redis = new PlainRedis(port);
        redis.commands.set("floor", "x".repeat(400));
        return Workload.of(key -> redis.commands.get("floor") != null, redis::close);
    }

    static Workload caffeine() {
        Cache<Long, Store.Product> cache = localCache().build();
        return Workload.of(key -> cache.get((long) key, Store.Product::of).id() == key, () -> {});
    }

    /** Bounded and expiring, as Weir's local level is. */
    static Caffeine<Object, Object> localCache() {
        return Caffeine.newBuilder().maximumSize(10_000).expireAfterWrite(Duration.ofMinutes(10));
    }
}
