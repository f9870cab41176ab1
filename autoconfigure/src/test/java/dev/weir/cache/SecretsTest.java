package dev.weir.cache;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.time.DayOfWeek;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A key, scope or tag that may be a credential is stored only as a hash. */
@Tag("redis")
class SecretsTest {

    private static final String TOKEN = "sk-4f9c2b7e1d0a48c6b3e5";
    private static final String TENANT = "tenant-9b1f0c3a7d2e4f68a5";
    private static final String SHORT = "hunter2";
    private static final String STRING_SHAPE = "bcbf33c3657d1f93";

    record AVeryLongNameForAQuery(DayOfWeek day, UUID id) {}

    static class Users {
        @Cached(name = "users", key = "#token", tags = "'login:' + #token")
        public String find(String token, Supplier<String> row) {
            return row.get();
        }

        @Invalidates(name = "users", key = "#token")
        @Invalidates(tags = "'login:' + #token")
        public void logOut(String token, Runnable write) {
            write.run();
        }
    }

    private static App.Builder application(TestRedis redis) {
        return App.on(redis)
                .with(Users.class)
                .bean("weirClock", Clock.class, new ManualClock())
                .properties("weir.caches.users.scope='" + TENANT + "'");
    }

    private static Cache<String> cache(App app, String name) {
        return app.get(Caches.class).get(name, String.class);
    }

    private static void assertNoSecretIn(TestRedis redis, App app) {
        List<String> stored = new ArrayList<>();
        for (String key : redis.keys(app.prefix() + ":*")) {
            stored.add(key);
            switch (redis.commands().type(key)) {
                case "string" -> stored.add(redis.getBytes(key));
                case "hash" -> stored.add(redis.commands().hgetall(key).toString());
                case "zset" -> stored.addAll(redis.commands().zrange(key, 0, -1));
                default -> {}
            }
        }
        assertThat(String.join("\n", stored)).contains("#").doesNotContain(TOKEN, TENANT, SHORT);
    }

    @Test
    void whichKeysAreHashedIsAStoredFormat() {
        KeyEncoder keys = new KeyEncoder("app", false, List.of());
        KeyLayout layout = new KeyLayout("app");
        UUID id = UUID.randomUUID();
        List<Object> readable = List.of(
                Long.MAX_VALUE,
                "a".repeat(19),
                "ann.lee@mail.example.com",
                id,
                new AVeryLongNameForAQuery(DayOfWeek.MONDAY, id));
        List<Object> hashed = List.of("a".repeat(20), id.toString(), "login:" + id, List.of(7, "Bearer " + TOKEN));

        assertThat(Stream.concat(readable.stream(), hashed.stream())
                        .filter(key -> layout.address("users", null, keys.encode(key), "", List.of())
                                .key()
                                .equals("app:c:users:" + KeyEncoder.hash(keys.encode(key)))))
                .isEqualTo(hashed);
        assertThat(List.of("sessions", "@API_KEYS", "=oauth_token%3a%3a"))
                .allMatch(cache ->
                        layout.address(cache, null, "7", "", List.of()).key().endsWith(KeyEncoder.hash("7")));
    }

    @ParameterizedTest
    @MethodSource("dev.weir.testing.TestRedis#both")
    void noEntryLeaseGuardOrMarkHoldsASecretAndEveryInvalidationArrives(TestRedis redis) {
        try (Nodes nodes = new Nodes(application(redis), 2)) {
            App writer = nodes.node(0);
            Users reader = nodes.get(1, Users.class);
            Runnable check = () -> assertNoSecretIn(redis, writer);
            List<Runnable> invalidations = List.of(
                    () -> writer.get(Users.class).logOut(TOKEN, check),
                    () -> cache(writer, "users").invalidate(TOKEN),
                    () -> cache(writer, "users").invalidateAll(),
                    () -> writer.get(Caches.class).invalidateTag("login:" + TOKEN));
            cache(writer, "passwords").put(SHORT, "ann");
            assertThat(cache(nodes.node(1), "passwords").getIfPresent(SHORT)).contains("ann");

            for (Runnable invalidation : invalidations) {
                String row = reader.find(TOKEN, () -> {
                    check.run();
                    return UUID.randomUUID().toString();
                });
                assertThat(cache(writer, "users").getIfPresent(TOKEN)).contains(row);
                assertThat(writer.get(Users.class).find(TOKEN, () -> "loaded")).isEqualTo(row);

                invalidation.run();

                check.run();
                until(() -> cache(nodes.node(1), "users").getIfPresent(TOKEN).isEmpty());
                nodes.awaitMessages(redis);
            }
        }
    }

    @Test
    void anEvictionFromASpringCacheStoresNoSpellingOfAToken() {
        TestRedis redis = TestRedis.single();
        String token = UUID.randomUUID().toString();
        try (App app =
                App.on(redis).properties("weir.spring-cache.enabled=true").start()) {
            var logins = app.get(WeirCacheManager.class).getCache("logins");
            logins.put(token, "ann");
            assertThat(logins.get(token, String.class)).isEqualTo("ann");

            logins.evict(token);

            assertThat(logins.get(token)).isNull();
            assertThat(redis.keys(app.prefix() + ":*")).isNotEmpty().noneMatch(key -> key.contains(token));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"simple", "redis"})
    void anOlderNodesEvictionOfATokenReachesASpringCache(String manager) {
        TestRedis redis = TestRedis.single();
        App.Builder application =
                App.on(redis).properties("weir.spring-cache.enabled=true", "spring.cache.type=" + manager);
        try (Nodes nodes = new Nodes(application, 1)) {
            String base = nodes.node(0).prefix() + ":c:";
            var logins = nodes.get(0, WeirCacheManager.class).getCache("logins");
            logins.put(List.of(TOKEN), "ann");

            redis.commands().publish(base + ":invalidations", "old-node\n" + base + "@logins:[" + TOKEN + "]");

            until(() -> logins.get(List.of(TOKEN)) == null);
            assertThat(redis.keys("*logins*")).isNotEmpty().noneMatch(key -> key.contains(TOKEN));
        }
    }

    @Test
    void whatAnOlderReleaseStoredInClearIsServedUntilItIsChanged() {
        TestRedis redis = TestRedis.single();
        try (Nodes nodes = new Nodes(application(redis), 1)) {
            Cache<String> users = cache(nodes.node(0), "users");
            String base = nodes.node(0).prefix() + ":c:";
            List<Consumer<String>> changes =
                    List.of(users::invalidate, key -> users.put(key, "new"), key -> users.invalidateAll());
            for (int i = 0; i < changes.size(); i++) {
                String key = TOKEN + i;
                String version = "00000000000000ab";
                redis.commands().hset(base + ":all", "users", version);
                redis.commands().hset(base + ":scope:" + TENANT, "users", version);
                redis.commands()
                        .hset(
                                base + "users:" + TENANT + "|" + key,
                                STRING_SHAPE,
                                "1 1800000000000 1800000060000 " + version + version + " \n\"old\"");
                assertThat(users.get(key, () -> "loaded")).isEqualTo("old");

                changes.get(i).accept(key);

                assertThat(users.get(key, () -> "new")).isEqualTo("new");
            }
            assertThat(redis.keys(base + "users:" + TENANT + "*"))
                    .containsExactly(base + "users:" + TENANT + "|" + TOKEN + 2);
        }
    }

    @Test
    void anOlderNodesInvalidationInClearReachesTheHash() {
        TestRedis redis = TestRedis.single();
        try (Nodes nodes = new Nodes(application(redis), 1)) {
            Users users = nodes.get(0, Users.class);
            String base = nodes.node(0).prefix() + ":c:";
            for (String target : List.of(
                    "users:" + TENANT + "|" + TOKEN,
                    ":tag:" + TENANT + "|login:" + TOKEN,
                    ":scope:" + TENANT + "\tusers")) {
                String row = users.find(TOKEN, () -> "first");

                redis.commands().publish(base + ":invalidations", "old-node\n" + base + target);

                until(() ->
                        !users.find(TOKEN, () -> UUID.randomUUID().toString()).equals(row));
            }
            assertNoSecretIn(redis, nodes.node(0));
        }
    }
}
