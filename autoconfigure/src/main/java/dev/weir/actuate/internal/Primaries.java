package dev.weir.actuate.internal;

import dev.weir.internal.redis.PrimaryStatus;
import java.util.List;

/** Redis's primaries as JSON, as this node's breakers see them. */
final class Primaries {

    private Primaries() {}

    static List<Json> describe(List<PrimaryStatus> primaries) {
        return primaries.stream()
                .map(primary -> new Json()
                        .put("address", primary.address())
                        .put("breaker", primary.available() ? "closed" : "open")
                        .put("problem", primary.problem()))
                .toList();
    }
}
