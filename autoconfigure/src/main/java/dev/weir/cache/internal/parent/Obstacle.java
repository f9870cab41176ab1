package dev.weir.cache.internal.parent;

/** Why a cache stays with its manager, and how the application can move it. */
record Obstacle(String why, String fix) {

    static Obstacle inManager(String why) {
        return new Obstacle(
                why, "give it a ttl and a scope for any tenant in weir.caches, and remove it from that manager");
    }

    @Override
    public String toString() {
        return why + ". To move it, " + fix;
    }
}
