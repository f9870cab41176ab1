package dev.weir.sample;

import dev.weir.cache.Cached;
import java.util.Optional;
import org.springframework.stereotype.Service;

/** The products, cached in this JVM and in Redis. Any write to their table invalidates them. */
@Service
public class Catalog {

    private final SlowStore store;

    Catalog(SlowStore store) {
        this.store = store;
    }

    @Cached(name = "products", key = "#id", ttl = "1m", tables = "auto")
    public Optional<Product> find(long id) {
        return store.read(id);
    }
}
