package dev.weir.actuate;

import dev.weir.cache.Cached;
import dev.weir.cache.Invalidates;
import dev.weir.limit.RateLimited;
import java.util.concurrent.atomic.AtomicInteger;

/** What the operator looks after. A cached value ends in the number of its load, so a reload shows. */
class Shop {

    static final String SECRET = "s3cret-value-";

    private final AtomicInteger loads = new AtomicInteger();

    @RateLimited(name = "log-in", rate = "2/1h", key = "#user")
    public void logIn(String user) {}

    @Cached(name = "products", ttl = "10m", tags = "'shop ' + #id", unless = "#id == 'skip'")
    public String find(String id) {
        if (id.equals("broken")) {
            throw new IllegalStateException("The database is down");
        }
        return SECRET + loads.incrementAndGet();
    }

    @Invalidates(name = "products", key = "#id")
    public void save(String id) {}
}
