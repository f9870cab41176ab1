package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.limit.internal.registry.LimitUpkeep;
import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import io.lettuce.core.ScriptOutputType;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("redis")
class ClearingCostTest {

    /** Fills the cache far sooner than as many loads would. */
    private static final String COPY_ENTRY =
            "for id = 1, ARGV[2] do redis.call('COPY', KEYS[1], ARGV[1] .. id, 'REPLACE') end return 1";

    private volatile boolean counting;

    static class Rows {
        @Cached(name = "rows", key = "#id", ttl = "1h", localTtl = "0", tags = "'every'")
        public String find(int id, String row) {
            return row;
        }
    }

    @Test
    void aTagAndAClearRunTheSameCommandsAtAThousandAndAHundredThousandEntries() {
        try (TestRedis redis = TestRedis.start();
                Relay relay = Relay.to(redis).rewrite(this::withoutProbe);
                App app = App.on(relay).quiet().with(Rows.class).start()) {
            app.get(LimitUpkeep.class).close(); // Its poll for overrides would be counted now and then.
            Caches caches = app.get(Caches.class);
            for (int size : List.of(1_000, 100_000)) {
                assertThat(commandsOf(redis, app, size, () -> caches.invalidateTag("every")))
                        .containsExactly(
                                "del:calls=1",
                                "hmget:calls=1",
                                "hset:calls=1",
                                "pexpire:calls=1",
                                "pttl:calls=1",
                                "publish:calls=1",
                                "time:calls=1");
                assertThat(commandsOf(redis, app, size, caches.get("rows", String.class)::invalidateAll))
                        .containsExactly(
                                "hdel:calls=1",
                                "hmget:calls=1",
                                "hset:calls=1",
                                "pttl:calls=1",
                                "publish:calls=1",
                                "time:calls=1");
            }
        }
    }

    /** A quiet channel's probe is a PUBLISH too. One that is held back is sent again a moment later. */
    private List<String> withoutProbe(List<String> command) {
        return counting
                        && command.get(0).equalsIgnoreCase("PUBLISH")
                        && command.get(2).startsWith("probe ")
                ? List.of("PING")
                : command;
    }

    private List<String> commandsOf(TestRedis redis, App app, int size, Runnable invalidation) {
        Rows rows = app.get(Rows.class);
        String base = app.prefix() + ":c:rows:";
        rows.find(0, "old");
        redis.commands().eval(COPY_ENTRY, ScriptOutputType.INTEGER, new String[] {base + 0}, base, "" + size);

        assertThat(rows.find(size, "loaded")).isEqualTo("old");

        counting = true;
        redis.commands().configResetstat();

        invalidation.run();

        String commands = redis.commands().info("commandstats");
        counting = false;
        assertThat(rows.find(size, "new")).isEqualTo("new");
        return commands.lines()
                .filter(line -> !line.matches("cmdstat_(eval|ping|zcount|config|info|role|script).*|#.*|"))
                .map(line -> line.substring("cmdstat_".length(), line.indexOf(',')))
                .sorted()
                .toList();
    }
}
