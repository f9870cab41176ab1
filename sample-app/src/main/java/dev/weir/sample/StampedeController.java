package dev.weir.sample;

import dev.weir.cache.Cache;
import dev.weir.cache.Caches;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Sends a crowd at a product that is not cached. It runs here because a browser opens only six connections. */
@RestController
class StampedeController {

    private static final int CALLERS = 50;

    private final Catalog catalog;
    private final SlowStore store;
    private final Cache<Product> products;

    StampedeController(Catalog catalog, SlowStore store, Caches caches) {
        this.catalog = catalog;
        this.store = store;
        this.products = caches.get("products", Product.class);
    }

    /** One at a time, which bounds the threads. */
    @PostMapping("/api/products/{id}/stampede")
    synchronized Stampede stampede(@PathVariable long id) throws InterruptedException, ExecutionException {
        if (store.peek(id).isEmpty()) {
            throw ProductController.noProduct(id);
        }
        products.invalidate(id);
        Callable<Integer> caller = () -> {
            int readsBefore = store.readsOnThisThread();
            catalog.find(id);
            return store.readsOnThisThread() - readsBefore;
        };
        ExecutorService crowd = Executors.newFixedThreadPool(CALLERS);
        try {
            int loads = 0;
            for (Future<Integer> loadsOfOne : crowd.invokeAll(Collections.nCopies(CALLERS, caller))) {
                loads += loadsOfOne.get();
            }
            return new Stampede(CALLERS, loads);
        } finally {
            crowd.shutdown();
        }
    }

    record Stampede(int callers, int loads) {}
}
