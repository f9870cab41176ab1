package dev.weir.benchmarks;

import java.util.Locale;

/** Who is measured. */
enum Library {
    WEIR("Weir"),
    WEIR_ONE_KEY("Weir, one key"),
    BUCKET4J("Bucket4j"),
    BUCKET4J_BATCHING("Bucket4j, batching"),
    REDISSON("Redisson"),
    SPRING_CAFFEINE("@Cacheable on Caffeine"),
    SPRING_REDIS("@Cacheable on Redis"),
    JETCACHE("JetCache"),
    SCRIPT("One plain script per call"),
    GET("Bare GET"),
    CAFFEINE("Bare Caffeine"),
    GEOSEARCH("Plain GEOSEARCH");

    final String title;

    Library(String title) {
        this.title = title;
    }

    String id() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
