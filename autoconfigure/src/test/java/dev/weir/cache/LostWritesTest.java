package dev.weir.cache;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.Sentinels;
import dev.weir.testing.TestRedis;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.cache.CacheManager;

/** Redis loses its last writes, or a node ends before Redis has its own. */
@Tag("redis")
class LostWritesTest {

    private static Cache<String> rows(App app) {
        return app.get(Caches.class).get("rows", String.class);
    }

    private static App.Builder node(App.Builder builder) {
        return builder.properties("weir.caches.rows.ttl=1h", "weir.caches.rows.local-ttl=0");
    }

    private static TestRedis withSnapshotsIn(Path directory, String rights) {
        return TestRedis.start("dir " + directory, "dbfilename old.rdb", "user default on nopass ~* &* " + rights);
    }

    @ParameterizedTest
    @ValueSource(strings = {"+@all", "+@all -info"})
    void afterARestartFromAnOldSnapshotOnlyWhatWasPutAndNotInvalidatedIsServed(String rights, @TempDir Path directory) {
        try (TestRedis redis = withSnapshotsIn(directory, rights);
                App app = node(App.on(redis)).start()) {
            Cache<String> rows = rows(app);
            Cache<String> cleared = app.get(Caches.class).get("cleared", String.class);
            rows.get("loaded", () -> "old");
            List.of("kept", "evicted", "replaced").forEach(key -> rows.put(key, "old"));
            cleared.put("put", "old");
            redis.commands().save();
            List.of("loaded", "evicted").forEach(rows::invalidate);
            rows.put("replaced", "new");
            cleared.invalidateAll();

            redis.server().restart();

            until(() -> {
                assertThat(List.of(
                                rows.getIfPresent("loaded"),
                                rows.getIfPresent("evicted"),
                                rows.getIfPresent("replaced"),
                                cleared.getIfPresent("put")))
                        .containsOnly(Optional.empty());
                return rows.getIfPresent("kept").isPresent();
            });
            assertThat(List.of(rows.get("loaded", () -> "new"), rows.get("loaded", () -> "again")))
                    .containsOnly("new");
        }
    }

    @Test
    void aRepeatedInvalidationSparesWhatPutIfAbsentHasStoredSince(@TempDir Path directory) {
        try (TestRedis redis = withSnapshotsIn(directory, "+@all");
                App app = node(App.on(redis))
                        .properties("weir.spring-cache.enabled=true")
                        .start()) {
            org.springframework.cache.Cache locks = app.get(CacheManager.class).getCache("rows");
            locks.evict("job");
            redis.keys("*:job").forEach(redis.commands()::del); // Its marks expire.
            locks.putIfAbsent("job", "held");
            redis.commands().save();

            redis.server().restart();

            until(() -> locks.get("job") != null);
        }
    }

    @Test
    void aNodeThatStartsAfterTheRestartKnowsOfItToo(@TempDir Path directory) {
        try (TestRedis redis = withSnapshotsIn(directory, "+@all")) {
            App.Builder application = node(App.on(redis));
            try (App first = application.start()) {
                rows(first).get(1, () -> "old");
                redis.commands().save();
                rows(first).invalidate(1);
            }
            redis.server().restart();
            assertThat(redis.keys("*:c:rows:1")).isNotEmpty();

            try (App second = application.start()) {
                assertThat(rows(second).get(1, () -> "new")).isEqualTo("new");
            }
        }
    }

    @Test
    void anInvalidationThatWentToTheOldPrimaryIsMadeGoodOnTheNew() {
        try (Sentinels sentinels = new Sentinels();
                App app = node(App.builder().properties(sentinels.properties())).start()) {
            Cache<String> rows = rows(app);
            rows.get("loaded", () -> "old");
            List.of("kept", "evicted").forEach(key -> rows.put(key, "old"));
            until(() -> sentinels.replica.keys("*:c:rows:*").size() == 3);
            sentinels.primary.call("ACL SETUSER default -psync -sync");
            sentinels.primary.call("CLIENT KILL TYPE replica");
            List.of("loaded", "evicted").forEach(rows::invalidate);

            sentinels.failOver();

            until(() -> app.gateway().primaries().get(0).address().equals(sentinels.replica.address())
                    && rows.getIfPresent("kept").isPresent());
            assertThat(List.of(rows.getIfPresent("loaded"), rows.getIfPresent("evicted")))
                    .containsOnly(Optional.empty());
        }
    }

    @Test
    void aNodeThatClosesAsItsLinkReturnsDeliversWhatItOwes() {
        try (Relay relay = Relay.to(TestRedis.single())) {
            App.Builder application = node(App.on(TestRedis.single()));
            try (App reader = application.start()) {
                rows(reader).get(1, () -> "old");
                try (App writer = application.properties(relay.properties()).start()) {
                    relay.cut();
                    until(() -> !writer.gateway().isAvailable("any"));
                    rows(writer).invalidate(1);
                    relay.restore();
                }

                assertThat(rows(reader).get(1, () -> "new")).isEqualTo("new");
            }
        }
    }

    static class Writer {
        @Invalidates("rows")
        public void save(int id) {}
    }

    record Farewell(Writer writer) implements DisposableBean {
        @Override
        public void destroy() {
            writer.save(1);
        }
    }

    @Test
    void aBeanMayInvalidateAsItIsDestroyed() {
        App.Builder application = node(App.on(TestRedis.single()));
        try (App reader = application.start()) {
            rows(reader).get(1, () -> "old");

            application.with(Writer.class, Farewell.class).start().close();

            assertThat(rows(reader).get(1, () -> "new")).isEqualTo("new");
        }
    }
}
