package dev.weir.benchmarks;

import static dev.weir.benchmarks.Workload.check;

import dev.weir.benchmarks.Work.Caching;
import dev.weir.benchmarks.Work.Hit;
import dev.weir.benchmarks.Work.Limiting;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** What keys cost: Redis's memory per bucket and per entry, and how time and memory grow with the number of keys. */
final class Footprints {

    static final String LIMIT_MEMORY = "memory-limit";
    static final String CACHE_MEMORY = "memory-cache";
    static final String LARGE_MEMORY = "memory-large";
    static final String LIMIT_GROWTH = "growth-limit";
    static final String CACHE_GROWTH = "growth-cache";
    static final List<Library> LIMITERS = List.of(Library.WEIR, Library.BUCKET4J, Library.REDISSON);
    static final List<Library> CACHES = List.of(Library.WEIR, Library.SPRING_REDIS, Library.JETCACHE);

    private final PlainRedis redis;
    private final int port;
    private final int keys;
    private String peerPrefix = PeerLimits.KEY_PREFIX;

    Footprints(PlainRedis redis, int port, int keys) {
        this.redis = redis;
        this.port = port;
        this.keys = keys;
    }

    /** Weir goes first, so that the peers can be given keys as long as its own. */
    Weight weighBuckets(Library library) {
        redis.commands.flushall();
        Limiting work = Limiting.hourly(keys);
        long before = settledBytes();
        Workload workload =
                library == Library.WEIR ? new WeirLimit(work, port) : PeerLimits.open(library, work, port, peerPrefix);
        try (workload) {
            check(Crowd.callEach(workload, 0, keys) == keys, library.title + " refused a first call");
            checkStored(keys);
        }
        if (library == Library.WEIR) {
            peerPrefix = "p"
                    .repeat(redis.commands.randomkey().length()
                            - Limiting.hourly(1).users()[0].length());
        }
        return new Weight(LIMIT_MEMORY, library, keys, (double) (settledBytes() - before) / keys);
    }

    /** Each library names its keys in its own way. */
    Weight weighEntries(Library library, String row) {
        redis.commands.flushall();
        boolean large = row.equals(LARGE_MEMORY);
        int entries = large ? Math.max(100, keys / 20) : keys;
        long before = settledBytes();
        try (Workload workload =
                CacheChanges.open(library, large ? Work.Changing.LARGE_MISSES : Work.Changing.MISSES, port)) {
            Crowd.callEach(workload, 0, entries);
            settledBytes(); // JetCache does not wait for its writes.
            checkStored(entries);
        }
        return new Weight(row, library, entries, (double) (settledBytes() - before) / entries);
    }

    /** Calls new keys from 64 threads, and takes stock after {@code keys} and after ten times as many. */
    Growth grow(String row) {
        redis.commands.flushall();
        int total = keys * 10;
        Work work = row.equals(LIMIT_GROWTH)
                ? Limiting.hourly(total + keys)
                : new Caching(Hit.LOCAL_IMMUTABLE, total + keys);
        try (Workload workload = Workload.open(work, Library.WEIR, port)) {
            // Warms up on keys of its own, or the first stage would pay for compilation and flatter the second.
            Crowd.callEach(workload, total, total + keys);
            redis.commands.flushall();
            long redisBefore = settledBytes();
            List<Stage> stages = new ArrayList<>();
            double seconds = 0;
            int done = 0;
            for (int upTo : List.of(keys, total)) {
                long start = System.nanoTime();
                check(Crowd.callEach(workload, done, upTo) == upTo - done, "Weir refused a first call");
                seconds += (System.nanoTime() - start) / 1e9;
                done = upTo;
                checkStored(done);
                stages.add(new Stage(done, seconds, settledBytes() - redisBefore, heapBytes()));
            }
            return new Growth(row, stages.get(0), stages.get(1));
        }
    }

    /** A degraded decision or an uncached value would leave no key. */
    private void checkStored(int expected) {
        long stored = redis.commands.dbsize();
        check(stored >= expected, "Redis holds " + stored + " keys after calls to " + expected);
    }

    /** Redis finishes growing its tables, and frees the buffers of closed connections, in the background. */
    private long settledBytes() {
        long previous = -1;
        long bytes = redis.usedBytes();
        for (int i = 0; i < 10 && Math.abs(bytes - previous) > 10_000; i++) {
            LockSupport.parkNanos(Duration.ofMillis(500).toNanos());
            previous = bytes;
            bytes = redis.usedBytes();
        }
        return bytes;
    }

    private static long heapBytes() {
        ManagementFactory.getMemoryMXBean().gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    record Weight(String row, Library library, int keys, double bytesPerKey) {}

    record Stage(int keys, double seconds, long redisBytes, long heapBytes) {}

    record Growth(String row, Stage small, Stage large) {}
}
