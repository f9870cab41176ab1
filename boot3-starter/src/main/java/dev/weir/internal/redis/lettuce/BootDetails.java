package dev.weir.internal.redis.lettuce;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.data.redis.RedisConnectionDetails;
import org.springframework.boot.ssl.SslBundle;

/** Reads Boot 3.5's connection details, which have no master/replica setup, and an SSL bundle in each other kind. */
final class BootDetails {
    private BootDetails() {}

    static List<RedisConnectionDetails.Node> masterReplicaNodes(RedisConnectionDetails details) {
        return List.of();
    }

    static @Nullable SslBundle sslBundle(RedisConnectionDetails details) {
        if (details.getSentinel() != null) {
            return details.getSentinel().getSslBundle();
        }
        return details.getCluster() != null
                ? details.getCluster().getSslBundle()
                : details.getStandalone().getSslBundle();
    }
}
