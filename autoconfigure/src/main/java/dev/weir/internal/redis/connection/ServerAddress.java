package dev.weir.internal.redis.connection;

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
}
