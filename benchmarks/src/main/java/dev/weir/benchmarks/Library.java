package dev.weir.benchmarks;

import java.util.Locale;

/** Who is measured. */
enum Library {
    WEIR("Weir"),
    WEIR_ONE_KEY("Weir, one key"),
    WEIR_LIMIT("Weir, the limit alone"),
    WEIR_CACHE("Weir, the read alone"),
    BUCKET4J("Bucket4j"),
    BUCKET4J_BATCHING("Bucket4j, batching"),
    BUCKET4J_DELAYING("Bucket4j, delaying"),
    BUCKET4J_AND_SPRING("Bucket4j, @Cacheable"),
    REDISSON("Redisson"),
    SPRING_CAFFEINE("@Cacheable on Caffeine"),
    SPRING_REDIS("@Cacheable on Redis"),
    JETCACHE("JetCache"),
    SCRIPT("One plain script per call"),
    TOMCAT("Bare Tomcat"),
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
