package dev.weir.sample;

import static org.springframework.http.HttpStatus.BAD_REQUEST;
import static org.springframework.http.HttpStatus.NOT_FOUND;

import dev.weir.limit.RateLimited;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
@RequestMapping("/api/products/{id}")
class ProductController {

    private final Catalog catalog;
    private final SlowStore store;

    ProductController(Catalog catalog, SlowStore store) {
        this.catalog = catalog;
        this.store = store;
    }

    /** The {@code X-Source} header says whether the store or the cache answered. */
    @GetMapping
    @RateLimited(name = "product-reads", rate = "20/1m", key = "caller.ip")
    public ResponseEntity<Product> read(@PathVariable long id) {
        int readsBefore = store.reads(id);
        Product product = catalog.find(id).orElseThrow(() -> noProduct(id));
        return ResponseEntity.ok()
                .header("X-Source", store.reads(id) > readsBefore ? "store" : "cache")
                .body(product);
    }

    @PutMapping
    public Product update(@PathVariable long id, @RequestBody Edit edit) {
        Product product = edit.toProduct(id);
        if (!catalog.update(product)) {
            throw noProduct(id);
        }
        return product;
    }

    static ResponseStatusException noProduct(long id) {
        return new ResponseStatusException(NOT_FOUND, "There is no product " + id + ". Try 1, 2 or 3.");
    }

    record Edit(@Nullable String name, @Nullable BigDecimal price) {

        private static final BigDecimal MAX_PRICE = BigDecimal.valueOf(1_000_000);

        Product toProduct(long id) {
            if (name == null || name.isBlank() || name.length() > 80) {
                throw new ResponseStatusException(BAD_REQUEST, "The name must have 1 to 80 characters.");
            }
            if (price == null || price.signum() < 0 || price.compareTo(MAX_PRICE) > 0 || price.scale() > 2) {
                throw new ResponseStatusException(BAD_REQUEST, "The price must be from 0 to 1000000, in whole cents.");
            }
            return new Product(id, name.strip(), price.setScale(2));
        }
    }
}
