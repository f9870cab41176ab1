package dev.weir.cache;

import dev.weir.testing.App;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.Caching;
import org.springframework.cache.annotation.EnableCaching;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** A service that knows only Spring's cache annotations. */
@CacheConfig(cacheNames = "products")
class SpringProducts {
    @EnableCaching(proxyTargetClass = true)
    static class Enabled {}

    private final Database database;

    SpringProducts(Database database) {
        this.database = database;
    }

    static App.Builder on(App.Builder application, Database database) {
        return application
                .with(Enabled.class, SpringProducts.class)
                .bean("database", Database.class, database)
                .properties(
                        "weir.spring-cache.enabled=true",
                        "weir.defaults.cache.load-wait=10m",
                        "weir.defaults.cache.ttl=10m");
    }

    @Cacheable
    public String find(long id) {
        return database.read(id);
    }

    @Cacheable(sync = true)
    public String findSynced(long id) {
        return database.read(id);
    }

    @Cacheable
    public Optional<String> lookUp(long id) {
        return Optional.ofNullable(database.read(id));
    }

    @Cacheable(key = "#id", unless = "#result == 'skip'")
    public String through(long id, Supplier<String> load) {
        return load.get();
    }

    @Cacheable({"products", "others"})
    public String findInTwo(long id) {
        return database.read(id);
    }

    @Cacheable
    public CompletableFuture<String> findLater(long id) {
        return CompletableFuture.supplyAsync(() -> database.read(id), task -> new Thread(task).start());
    }

    @Cacheable(sync = true)
    public CompletableFuture<String> findLaterSynced(long id) {
        return findLater(id);
    }

    @Cacheable
    public Mono<String> findMono(long id) {
        return Mono.fromCallable(() -> database.read(id)).subscribeOn(Schedulers.boundedElastic());
    }

    @Cacheable(sync = true)
    public Mono<String> findMonoSynced(long id) {
        return findMono(id);
    }

    @Cacheable("streams")
    public Flux<String> findFlux(long id) {
        return findMono(id).flux();
    }

    @Cacheable(key = "#id")
    public Mono<String> throughMono(long id, Mono<String> load) {
        return load;
    }

    @CacheEvict(
            cacheNames = {"products", "others", "streams"},
            key = "#id")
    public void save(long id, String row) {
        database.write(id, row);
    }

    @CacheEvict(key = "#id")
    public Mono<Void> saveMono(long id, String row) {
        return Mono.<Void>fromRunnable(() -> database.write(id, row)).subscribeOn(Schedulers.parallel());
    }

    @CacheEvict(key = "#id", beforeInvocation = true)
    public void saveEvictingFirst(long id, String row) {
        database.write(id, row);
    }

    @CacheEvict(
            cacheNames = {"products", "streams"},
            allEntries = true)
    public void saveAndClear(long id, String row) {
        database.write(id, row);
    }

    @Caching(put = @CachePut(key = "#id"), evict = @CacheEvict(cacheNames = "streams", key = "#id"))
    public String replace(long id, String row) {
        database.write(id, row);
        return row;
    }

    @CachePut(key = "#id")
    public Mono<String> replaceMono(long id, String row) {
        return Mono.fromCallable(() -> replace(id, row));
    }

    @CachePut(key = "#id")
    public CompletableFuture<String> replaceLater(long id, String row) {
        return CompletableFuture.supplyAsync(() -> replace(id, row));
    }
}
