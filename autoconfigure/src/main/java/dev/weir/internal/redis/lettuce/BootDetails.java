package dev.weir.internal.redis.lettuce;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.boot.ssl.SslBundle;

/** Reads the connection details that differ between Boot 4 and Boot 3.5, whose starter replaces this class. */
final class BootDetails {
    private BootDetails() {}

    static List<DataRedisConnectionDetails.Node> masterReplicaNodes(DataRedisConnectionDetails details) {
        DataRedisConnectionDetails.MasterReplica replicated = details.getMasterReplica();
        return replicated == null ? List.of() : replicated.getNodes();
    }

    static @Nullable SslBundle sslBundle(DataRedisConnectionDetails details) {
        return details.getSslBundle();
    }
}
