package dev.weir.cache;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.model.CacheStats;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/** Several nodes of one application, which the tests of a class share. */
final class Nodes implements AutoCloseable {

    private final List<App> apps;

    Nodes(App.Builder application, int count) {
        apps = Stream.generate(application::start).limit(count).toList();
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
        String prefix = apps.get(0).prefix();
        for (var server : redis.servers()) {
            String marker = "m" + UUID.randomUUID();
            apps.forEach(app -> markers(app).get(marker, () -> marker));
            redis.commands()
                    .del(redis.keys(prefix + ":c:markers:" + marker + "*").toArray(String[]::new));
            server.commands().publish(prefix + ":c::invalidations", "test\n" + prefix + ":c:markers:" + marker);
            apps.forEach(app ->
                    TestRedis.until(() -> markers(app).getIfPresent(marker).isEmpty()));
        }
    }

    private static Cache<String> markers(App app) {
        return app.get(Caches.class).get("markers", String.class);
    }

    @Override
    public void close() {
        apps.forEach(App::close);
    }
}
