package dev.weir.testing;

import dev.weir.cache.Cached;
import dev.weir.cache.Invalidates;
import dev.weir.limit.Decision;
import dev.weir.limit.RateLimited;
import dev.weir.limit.RateLimiters;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** One node of the service that faults are inflicted on: a cache over a shared database, and limits. */
public class Shop {

    /** The permits of each key of the limit {@code orders}, which regains only one an hour. */
    public static final int PERMITS = 1000;

    /** Holds a number per product, which only ever rises, so that a stale read is a lower one. */
    public static final class Database {
        public final AtomicInteger loads = new AtomicInteger();
        /** Runs in each load, after the read. */
        public volatile Runnable duringLoad = () -> {};

        private final Map<Long, Long> revisions = new ConcurrentHashMap<>();

        public long read(long id) {
            return revisions.getOrDefault(id, 0L);
        }

        public long write(long id) {
            return revisions.merge(id, 1L, Long::sum);
        }
    }

    private final Database database;
    private final RateLimiters limiters;

    public Shop(Database database, RateLimiters limiters) {
        this.database = database;
        this.limiters = limiters;
    }

    /** Adds a shop to the applications, with one database among them. */
    public static App.Builder in(App.Builder builder, Database database) {
        return builder.with(Shop.class)
                .bean("database", Database.class, database)
                .properties(
                        "weir.limits.orders.rate=1/1h",
                        "weir.limits.orders.capacity=" + PERMITS,
                        "weir.limits.orders.algorithm=token-bucket");
    }

    @Cached(name = "revisions", key = "#id", ttl = "10m", localTtl = "10m", tags = "'catalogue'")
    public long revision(long id) {
        database.loads.incrementAndGet();
        long revision = database.read(id);
        database.duringLoad.run();
        return revision;
    }

    @Invalidates(name = "revisions", key = "#id")
    public long revise(long id) {
        return database.write(id);
    }

    @Invalidates(name = "revisions", all = true)
    public long reviseAndClear(long id) {
        return database.write(id);
    }

    @Invalidates(tags = "'catalogue'")
    public long reviseByTag(long id) {
        return database.write(id);
    }

    /** Has two limits that never refuse, whose keys mostly lie on different Cluster slots. */
    @RateLimited(name = "browsing", rate = "1000000/s", key = "#customer")
    @RateLimited(name = "all-browsing", rate = "1000000/s")
    public void browse(String customer) {}

    public Decision order(Object customer) {
        return limiters.get("orders").tryAcquire(customer);
    }

    /** Whether Redis decides for this customer. It charges nothing. */
    public boolean reachesRedis(Object customer) {
        return !limiters.get("orders").peek(customer).degraded();
    }
}
