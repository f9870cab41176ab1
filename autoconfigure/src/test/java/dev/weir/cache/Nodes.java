package dev.weir.cache;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.model.CacheStats;
import dev.weir.testing.App;
import dev.weir.testing.Server;
import dev.weir.testing.TestRedis;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** Several nodes of one application, which the tests of a class share. */
final class Nodes implements AutoCloseable {

    private final List<App> apps;

    Nodes(App.Builder application, int count) {
        this(Stream.generate(application::start).limit(count).toArray(App[]::new));
    }

    Nodes(App... started) {
        apps = List.of(started);
        apps.forEach(app -> TestRedis.until(app.get(CacheRegistry.class)::isChannelUp));
    }

    App node(int index) {
        return apps.get(index);
    }

    <T> T get(int index, Class<T> type) {
        return apps.get(index).get(type);
    }

    CacheStats stats(int index, String cache) {
        return get(index, CacheRegistry.class).find(cache).stats();
    }

    /** Empties the caches, and waits until no message of that is still on its way to drop a later copy. */
    void clear(TestRedis redis) {
        apps.get(0).get(Caches.class).invalidateAll();
        awaitMessages(redis);
    }

    /** Each server passes its messages on in order, so a marker from each that has arrived proves that all have. */
    void awaitMessages(TestRedis redis) {
        redis.servers().forEach(server -> TestRedis.until(() -> markerArrives(redis, server)));
    }

    /**
     * Has every node keep a marker, and invalidates it through one server. An earlier clear that is still on its way
     * drops the marker too, which proves nothing. It also drops the witness, and then the result is false.
     */
    private boolean markerArrives(TestRedis redis, Server server) {
        String prefix = apps.get(0).prefix();
        String marker = "m" + ThreadLocalRandom.current().nextInt();
        String witness = marker + "witness";
        for (App app : apps) {
            markers(app).get(witness, () -> witness);
            markers(app).get(marker, () -> marker);
        }
        String key = prefix + ":c:markers:" + marker;
        redis.commands().del(redis.keys(key + "*").toArray(String[]::new));
        server.commands().publish(prefix + ":c::invalidations", "test\n" + key);
        apps.forEach(
                app -> TestRedis.until(() -> markers(app).getIfPresent(marker).isEmpty()));
        return apps.stream().allMatch(app -> markers(app).getIfPresent(witness).isPresent());
    }

    private static Cache<String> markers(App app) {
        return app.get(Caches.class).get("markers", String.class);
    }

    @Override
    public void close() {
        apps.forEach(App::close);
    }
}
