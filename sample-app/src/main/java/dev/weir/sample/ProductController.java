package dev.weir.sample;

import static dev.weir.limit.Algorithm.SLIDING_LOG;
import static org.springframework.http.HttpStatus.NOT_FOUND;

import dev.weir.limit.RateLimited;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Reads and edits a product. */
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
    @RateLimited(name = "product-reads", rate = "20/1m", key = "caller.ip", algorithm = SLIDING_LOG)
    public ResponseEntity<Product> read(@PathVariable long id) {
        int readsBefore = store.readsOnThisThread();
        Product product = catalog.find(id).orElseThrow(() -> noProduct(id));
        return ResponseEntity.ok()
                .header("X-Source", store.readsOnThisThread() > readsBefore ? "store" : "cache")
                .body(product);
    }

    /** Fills the form. It skips the cache and the limit, so that the visitor's first read finds both untouched. */
    @GetMapping("/stored")
    public Product stored(@PathVariable long id) {
        return store.peek(id).orElseThrow(() -> noProduct(id));
    }

    @PutMapping
    public Product update(@PathVariable long id, @RequestBody ProductEdit edit) {
        Product product = edit.toProduct(id);
        if (!store.update(product)) {
            throw noProduct(id);
        }
        return product;
    }

    static ResponseStatusException noProduct(long id) {
        return new ResponseStatusException(NOT_FOUND, "There is no product " + id + ". Try 1, 2 or 3.");
    }
}
