package dev.weir.sample;

import dev.weir.cache.Cached;
import dev.weir.cache.Invalidates;
import java.util.Optional;
import org.springframework.stereotype.Service;

/** The products, cached in this JVM and in Redis. */
@Service
public class Catalog {

    private final SlowStore store;

    Catalog(SlowStore store) {
        this.store = store;
    }

    @Cached(name = "products", key = "#id", ttl = "1m")
    public Optional<Product> find(long id) {
        return store.read(id);
    }

    @Invalidates(name = "products", key = "#product.id")
    public boolean update(Product product) {
        return store.update(product);
    }
}
