package dev.weir.benchmarks;

import static dev.weir.benchmarks.Workload.check;

import dev.weir.benchmarks.Work.Caching;
import dev.weir.benchmarks.Work.Hit;

/** Reads from a {@link Store} behind any library's annotations, and checks that the right level answered. */
class CacheReads implements Workload {

    final Store store;
    final Hit hit;
    private final Runnable close;
    private long loadsBefore;

    CacheReads(Store store, Caching work, Runnable close) {
        this.store = store;
        this.hit = work.hit();
        this.close = close;
    }

    @Override
    public final boolean call(int key) {
        if (hit == Hit.LOCAL_CACHEABLE_KEYED) {
            return store.keyed(key).id() == key;
        }
        if (hit == Hit.LOCAL_IMMUTABLE || hit == Hit.LOCAL_CACHEABLE) {
            return store.immutable(key).id() == key;
        }
        return (hit == Hit.LOCAL_MUTABLE
                        ? store.mutable(key).id
                        : store.remote(key).id())
                == key;
    }

    @Override
    public void begin() {
        loadsBefore = store.loads();
    }

    @Override
    public void verify(Window window) {
        long loads = store.loads() - loadsBefore;
        check(loads == 0, loads + " calls ran the method instead of hitting the cache");
        String share = window.calls() + " calls made " + window.redisHits() + " reads in Redis";
        // Not one read a call: concurrent callers of one key may share a read, and local entries expire.
        check(
                hit == Hit.REDIS ? window.redisHits() > window.calls() / 2 : window.redisHits() < window.calls() / 100,
                share);
    }

    @Override
    public void close() {
        close.run();
    }
}
