package dev.weir.benchmarks;

import java.time.Duration;

/** What the libraries of one row are asked to do. */
sealed interface Work {

    /** The number of distinct keys that calls are spread over. */
    int keys();

    /** A token bucket per key. {@code name} is the Weir limit that has the same settings. */
    record Limiting(String name, int keys, long capacity, long refill, Duration period) implements Work {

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
