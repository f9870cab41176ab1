package dev.weir.internal.redis.connection;

import dev.weir.internal.redis.ScriptReply;
import java.util.List;

/** Where a Redis server listens. */
public record ServerAddress(String host, int port) {

    /** Returns an address that this server announced. An empty or unknown host means its own. */
    public ServerAddress announced(String otherHost, int otherPort) {
        return new ServerAddress(otherHost.isEmpty() || otherHost.equals("?") ? host : otherHost, otherPort);
    }

    /** As above, for a server in the reply to {@code CLUSTER SLOTS}. */
    public ServerAddress announced(List<Object> server) {
        return announced(ScriptReply.text(server.get(0)), ((Long) server.get(1)).intValue());
    }

    @Override
    public String toString() {
        return host + ":" + port;
    }
}
