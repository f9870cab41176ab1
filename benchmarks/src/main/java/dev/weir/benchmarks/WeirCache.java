package dev.weir.benchmarks;

import static dev.weir.benchmarks.Workload.check;

import dev.weir.benchmarks.Work.Caching;
import dev.weir.benchmarks.Work.Hit;
import dev.weir.cache.Cached;
import dev.weir.cache.Invalidates;
import org.springframework.core.annotation.Order;

/** Calls a {@code @Cached} method, or the peers' own {@code @Cacheable} one. */
final class WeirCache extends CacheReads {

    private final WeirApp app;
    private long meteredBefore;

    WeirCache(Caching work, int port) {
        this(
                work,
                work.hit().isCacheable()
                        ? new WeirApp(
                                port,
                                PeerCaches.SpringCaching.class,
                                "weir.spring-cache.enabled=true",
                                "weir.defaults.cache.ttl=10m")
                        : new WeirApp(port, WeirStore.class));
    }

    private WeirCache(Caching work, WeirApp app) {
        super(app.bean(Store.class), work, app::close);
        this.app = app;
    }

    @Override
    public void begin() {
        super.begin();
        meteredBefore = metered();
    }

    @Override
    public void verify(Window window) {
        super.verify(window);
        long metered = metered() - meteredBefore;
        check(metered > window.calls() / 2, "the meters counted " + metered + " of " + window.calls() + " hits");
        if (hit == Hit.LOCAL_MUTABLE) {
            store.mutable(0).tags.clear();
            check(!store.mutable(0).tags.isEmpty(), "a hit was not a copy");
        }
    }

    private long metered() {
        return app.counted("weir.cache.hits", "level", hit == Hit.REDIS ? "redis" : "local");
    }

    static class WeirStore extends Store {

        @Override
        @Cached(name = "immutable", ttl = "10m")
        public Product immutable(long id) {
            return super.immutable(id);
        }

        @Override
        @Cached(name = "mutable", ttl = "10m")
        public ProductBean mutable(long id) {
            return super.mutable(id);
        }

        @Override
        @Cached(name = "remote", ttl = "10m", localTtl = "0")
        public Product remote(long id) {
            return super.remote(id);
        }

        @Override
        @Cached(name = "offers", ttl = "10m")
        public Offer offer(long id) {
            return super.offer(id);
        }

        @Override
        @Invalidates("offers")
        public void update(long id) {
            super.update(id);
        }

        @Override
        @Cached(name = "orders", ttl = "10m", localTtl = "0")
        public Order order(long id) {
            return super.order(id);
        }
    }
}
