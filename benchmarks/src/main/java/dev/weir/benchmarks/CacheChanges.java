package dev.weir.benchmarks;

import static dev.weir.benchmarks.Workload.check;

import dev.weir.benchmarks.Work.Changing;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.context.ConfigurableApplicationContext;

/** Misses and invalidates on a {@link Store} behind any library's annotations, and checks that both really happen. */
final class CacheChanges implements Workload {

    private static final int CALLS_PER_WRITE = 20;

    private final Store store;
    private final Changing work;
    private final Runnable close;
    private final AtomicLong lastId = new AtomicLong(1_000_000);

    /** The sum of the weights up to each id. */
    private final double[] zipf;

    private long loadsBefore;
    private String note = "";

    private CacheChanges(Store store, Changing work, Runnable close) {
        this.store = store;
        this.work = work;
        OfferTable table =
                work == Changing.ZIPF_DATABASE ? new OfferTable(Integer.getInteger(Timings.POSTGRES_PORT)) : null;
        if (table != null) {
            store.use(table);
        }
        this.close = table == null
                ? close
                : () -> {
                    close.run();
                    table.close();
                };
        this.zipf = new double[work.isZipf() ? work.keys() : 0];
        Arrays.setAll(zipf, id -> 1.0 / (id + 1) + (id == 0 ? 0 : zipf[id - 1]));
    }

    static Workload open(Library library, Changing work, int port) {
        if (library == Library.WEIR) {
            WeirApp app = new WeirApp(port, WeirCache.WeirStore.class);
            return new CacheChanges(app.bean(Store.class), work, app::close);
        }
        ConfigurableApplicationContext context = PeerCaches.start(library, port);
        return new CacheChanges(context.getBean(Store.class), work, context::close);
    }

    @Override
    public boolean call(int key) {
        return switch (work) {
            case MISSES -> read(lastId.incrementAndGet());
            case INVALIDATIONS -> write(key);
            case LARGE_MISSES -> store.order(key).id() == key;
            case ZIPF, ZIPF_FILLED, ZIPF_DATABASE -> {
                ThreadLocalRandom random = ThreadLocalRandom.current();
                int place = Arrays.binarySearch(zipf, random.nextDouble(zipf[zipf.length - 1]));
                int id = place < 0 ? -place - 1 : place;
                yield random.nextInt(CALLS_PER_WRITE) == 0 ? write(id) : read(id);
            }
        };
    }

    @Override
    public boolean prepare(int key) {
        return work.isZipf() ? read(key) : call(key);
    }

    private boolean read(long id) {
        return store.offer(id).id() == id;
    }

    private boolean write(long id) {
        store.update(id);
        return true;
    }

    @Override
    public void begin() {
        loadsBefore = store.loads();
    }

    @Override
    public void verify(Window window) {
        long loads = store.loads() - loadsBefore;
        String share = loads + " of " + window.calls() + " calls ran the method";
        if (work == Changing.MISSES) {
            check(loads == window.calls(), share);
            check(window.keysAdded() >= loads * 0.99, "Redis gained " + window.keysAdded() + " keys, and " + share);
        } else if (work.isZipf()) {
            check(loads < window.calls() / 2, share);
            note = Math.round(100.0 * loads / window.calls()) + "% of calls load";
        }
        long id = lastId.incrementAndGet();
        check(loadsOf(() -> read(id)) == 1 && loadsOf(() -> read(id)) == 0, "a second read was no hit");
        check(write(id) && loadsOf(() -> read(id)) == 1, "a write did not invalidate");
    }

    private long loadsOf(Runnable call) {
        long before = store.loads();
        call.run();
        return store.loads() - before;
    }

    @Override
    public String note() {
        return note;
    }

    @Override
    public void close() {
        close.run();
    }
}
