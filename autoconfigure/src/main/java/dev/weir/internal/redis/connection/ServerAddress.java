package dev.weir.internal.redis.connection;

import java.nio.charset.StandardCharsets;
import java.util.List;

/** Where a Redis server listens. */
public record ServerAddress(String host, int port) {

    /** Returns an address that this server announced. An empty or unknown host means its own. */
    public ServerAddress announced(String otherHost, int otherPort) {
        return new ServerAddress(otherHost.isEmpty() || otherHost.equals("?") ? host : otherHost, otherPort);
    }

    @Override
    public String toString() {
        return host + ":" + port;
    }

    /** As above, for a server in the reply to {@code CLUSTER SLOTS}. */
    public ServerAddress announced(List<Object> server) {
        return announced(
                server.get(0) instanceof byte[] name ? new String(name, StandardCharsets.UTF_8) : "",
                ((Long) server.get(1)).intValue());
    }
}
