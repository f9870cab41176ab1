package dev.weir.protocols;

import dev.weir.cache.Cached;
import dev.weir.limit.RateLimited;

/** What the console and the dashboard are pointed at. */
class Shop {

    static final String VALUE = "a value that no operator may see";

    @RateLimited(name = "log-in", rate = "2/1h", key = "#user")
    public void logIn(String user) {}

    @Cached(name = "products", ttl = "10m", tags = "'of ' + #id", tables = "product", unless = "#id == 'skip'")
    public String find(String id) {
        return VALUE;
    }
}
