package dev.weir.benchmarks;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** What the libraries of one row are asked to do. */
sealed interface Work {

    /** The number of distinct keys that calls are spread over. */
    int keys();

    /** Returns the key of the next call. */
    default int nextKey() {
        return keys() == 1 ? 0 : ThreadLocalRandom.current().nextInt(keys());
    }

    /** How many of the keys are called once before the warm-up. */
    default int keysToPrepare() {
        return keys();
    }

    /** A token bucket per key. {@code name} is the Weir limit that has the same settings. */
    record Limiting(String name, int keys, long capacity, long refill, Duration period) implements Work {

        static final Duration PREFETCH = Duration.ofMillis(10);

        /** Never refuses, and refills so slowly that Redis's count of the calls can be checked afterwards. */
        static Limiting open(int keys) {
            return new Limiting("open", keys, 30_000_000, 1, Duration.ofSeconds(10));
        }

        static Limiting flooded() {
            return new Limiting("flooded", 1, 100, 100, Duration.ofMinutes(1));
        }

        /** One call keeps a bucket in Redis for six minutes, long enough to weigh it. */
        static Limiting hourly(int keys) {
            return new Limiting("hourly", keys, 10, 10, Duration.ofHours(1));
        }

        /** Never refuses, and refills fast enough for a node to take stock. */
        static Limiting prefetching() {
            return new Limiting("prefetching", 1, 100_000_000, 100_000_000, Duration.ofSeconds(1));
        }

        /** A tenth of it is what a node may have in stock. */
        static Limiting emptied() {
            return new Limiting("emptied", 1, 10_000, 100_000, Duration.ofSeconds(1));
        }

        /** What one bucket gains in the time for which Weir prefetches. */
        long stock() {
            return refill * PREFETCH.toMillis() / period.toMillis();
        }

        boolean isFlooded() {
            return equals(flooded());
        }

        /** The most that one bucket can gain in this time. */
        long refillIn(double seconds) {
            return (long) Math.ceil(refill * seconds / period.toSeconds());
        }

        /** Keys of one length. */
        String[] users() {
            String[] users = new String[keys];
            for (int i = 0; i < keys; i++) {
                users[i] = "user" + (10_000_000 + i);
            }
            return users;
        }
    }

    /** The same through the library's asynchronous API, with this many calls under way. */
    record AsyncLimiting(Limiting limit, int inFlight) implements Work {

        @Override
        public int keys() {
            return limit.keys();
        }
    }

    /** Reading and changing a million values of about 160 bytes. */
    enum Changing implements Work {
        /** Each call reads an id that none has read before. */
        MISSES,
        INVALIDATIONS,
        /** Ids follow Zipf's law with exponent 1, and one call in twenty is a write that invalidates. The cache starts empty. */
        ZIPF,
        /** The same, after each id has been read once. */
        ZIPF_FILLED,
        /** As {@link #ZIPF}, with the values in PostgreSQL. */
        ZIPF_DATABASE,
        /** As {@link #MISSES}, with values of about 20 KB. */
        LARGE_MISSES;

        boolean isZipf() {
            return this == ZIPF || this == ZIPF_FILLED || this == ZIPF_DATABASE;
        }

        @Override
        public int keys() {
            return 1_000_000;
        }

        /** One thread alone would take too long to get the code of a miss compiled. */
        @Override
        public int keysToPrepare() {
            return this == ZIPF_FILLED ? keys() : this == MISSES ? 30_000 : 0;
        }
    }

    /** An HTTP request to a handler that is limited, reads a cached value, or does both. */
    record Serving(int keys) implements Work {

        /** Each key twenty times, as Spring MVC has much code to compile. */
        @Override
        public int keysToPrepare() {
            return 20 * keys;
        }
    }

    /** Reading cached values of about 400 bytes. */
    record Caching(Hit hit, int keys) implements Work {}

    enum Hit {
        LOCAL_IMMUTABLE,
        LOCAL_MUTABLE,
        /** An immutable value, through Spring's {@code @Cacheable}. */
        LOCAL_CACHEABLE,
        /** The same, with a key expression. */
        LOCAL_CACHEABLE_KEYED,
        REDIS;

        boolean isCacheable() {
            return this == LOCAL_CACHEABLE || this == LOCAL_CACHEABLE_KEYED;
        }
    }

    /** Finding the 20 nearest of the 80 or so members within a radius, around one of {@link #keys()} centres. */
    record Searching(int members, int shards) implements Work {
        @Override
        public int keys() {
            return 1000;
        }
    }
}
