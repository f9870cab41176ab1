package dev.weir.internal.redis;

/** Where a Redis server listens. */
record Address(String host, int port) {

    /** Returns an address that this server announced. An empty or unknown host means its own. */
    Address announced(String otherHost, int otherPort) {
        return new Address(otherHost.isEmpty() || otherHost.equals("?") ? host : otherHost, otherPort);
    }

    @Override
    public String toString() {
        return host + ":" + port;
    }
}
