package dev.weir.cache;

import dev.weir.testing.App;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import reactor.core.publisher.Mono;

/** Caches whatever load its caller brings, on each of the cache's fronts. It counts the loads. */
class Queries {

    private final AtomicInteger loads = new AtomicInteger();

    /** With {@code auto} for all caches but those of {@link Nodes}. */
    static App.Builder addTo(App.Builder application) {
        return application
                .with(Queries.class, Caching.class)
                .properties(
                        "weir.spring-cache.enabled=true",
                        "weir.defaults.cache.tables=auto",
                        "weir.defaults.cache.ttl=10m",
                        "weir.caches.markers.tables=none");
    }

    @EnableCaching(proxyTargetClass = true)
    static class Caching {}

    public int loads() {
        return loads.get();
    }

    private <T> T count(Supplier<T> load) {
        loads.incrementAndGet();
        return load.get();
    }

    @Cached(name = "cached", key = "#key")
    public String cached(String key, Supplier<String> load) {
        return count(load);
    }

    @Cached(name = "cached", key = "#key")
    public CompletableFuture<String> future(String key, Supplier<CompletableFuture<String>> load) {
        return count(load);
    }

    @Cached(name = "cached", key = "#key")
    public Mono<String> mono(String key, Supplier<String> load) {
        return Mono.fromSupplier(() -> count(load));
    }

    @Cached(name = "outer", key = "#key")
    public String outer(String key, Supplier<String> load) {
        return count(load);
    }

    @Cached(name = "local", key = "#key", store = "local")
    public String local(String key, Supplier<String> load) {
        return count(load);
    }

    @Cached(name = "remote", key = "#key", localTtl = "0")
    public String remote(String key, Supplier<String> load) {
        return count(load);
    }

    @Cached(name = "named", key = "#key", tables = " Shop.\"Menu\" ")
    public String named(String key, Supplier<String> load) {
        return count(load);
    }

    @Cacheable(cacheNames = "springs", key = "#key")
    public String cacheable(String key, Supplier<String> load) {
        return count(load);
    }

    @CachePut(cacheNames = "springs", key = "#key")
    public String put(String key, Supplier<String> write) {
        return write.get();
    }

    @Cacheable(cacheNames = "codes", key = "'code'")
    public String code(Supplier<String> load) {
        return load.get();
    }

    @CachePut(cacheNames = "codes", key = "'code'")
    public String putCode(Supplier<String> write) {
        return write.get();
    }
}
