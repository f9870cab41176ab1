package dev.weir.benchmarks;

import java.util.function.IntPredicate;

/** One library, set up for one piece of {@link Work}. Closing it closes its connections. */
interface Workload extends AutoCloseable {

    /** Makes one call, and returns whether it was allowed, or gave the right value. */
    boolean call(int key);

    /** Makes a key's first call, before the warm-up. */
    default boolean prepare(int key) {
        return call(key);
    }

    /** Called late in the warm-up, when no call is running. */
    default void begin() {}

    /** Throws {@link IllegalStateException} unless the calls since {@link #begin()} did the work that is claimed. */
    default void verify(Window window) {}

    /** A fact for the report. */
    default String note() {
        return "";
    }

    @Override
    void close();

    /**
     * What happened since {@link #begin()}.
     *
     * @param passed the calls that returned true
     * @param redisHits the lookups in Redis that found their key
     * @param keysAdded how many more keys Redis holds
     */
    record Window(long calls, long passed, double seconds, long redisHits, long keysAdded) {}

    static Workload open(Work work, Library library, int port) {
        if (library == Library.GET) {
            return Floors.get(port);
        } else if (work instanceof Work.Limiting limiting) {
            return library == Library.WEIR
                    ? new WeirLimit(limiting, port)
                    : PeerLimits.open(library, limiting, port, PeerLimits.KEY_PREFIX);
        } else if (work instanceof Work.AsyncLimiting async) {
            return library == Library.WEIR
                    ? new WeirLimit(async.limit(), port).async(async.inFlight())
                    : PeerLimits.openAsync(async, port);
        } else if (work instanceof Work.Changing changing) {
            return CacheChanges.open(library, changing, port);
        } else if (work instanceof Work.Serving serving) {
            return new Requests(library, serving, port);
        } else if (work instanceof Work.Caching caching) {
            return switch (library) {
                case WEIR -> new WeirCache(caching, port);
                case CAFFEINE -> Floors.caffeine();
                default -> PeerCaches.open(library, caching, port);
            };
        }
        return GeoSearches.open(library, (Work.Searching) work, port);
    }

    static Workload of(IntPredicate call, Runnable close) {
        return new Workload() {
            @Override
            public boolean call(int key) {
                return call.test(key);
            }

            @Override
            public void close() {
                close.run();
            }
        };
    }

    static void check(boolean holds, String otherwise) {
        if (!holds) {
            throw new IllegalStateException(otherwise);
        }
    }
}
