package dev.weir.benchmarks.faults;

import dev.weir.testing.App;
import dev.weir.testing.Shop;
import dev.weir.testing.TestRedis;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;

/** What the drill and the soak share. */
final class Rig {

    private Rig() {}

    /** Leaves only errors in the log, so that the report stands out. */
    static void quieten() {
        LoggingSystem.get(Rig.class.getClassLoader()).setLogLevel(LoggingSystem.ROOT_LOGGER_NAME, LogLevel.ERROR);
    }

    /** Returns a shop that has Weir's default timeout. */
    static App.Builder shops(String[] redis, Shop.Database database) {
        return Shop.in(App.builder().properties(redis).properties("weir.redis.timeout=250ms"), database);
    }

    /** Returns the milliseconds until the condition holds, which must be within a minute. */
    static double millisUntil(BooleanSupplier condition) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (millisSince(start) > 60_000) {
                throw new IllegalStateException("Still waiting after a minute");
            }
            sleep(1);
        }
        return millisSince(start);
    }

    static double millisSince(long nanoTime) {
        return (System.nanoTime() - nanoTime) / 1e6;
    }

    static void sleep(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    static String describeMachine() {
        try (TestRedis redis = TestRedis.start()) {
            Map<String, String> info = new TreeMap<>();
            redis.commands()
                    .info("server")
                    .lines()
                    .map(line -> line.split(":", 2))
                    .filter(pair -> pair.length == 2)
                    .forEach(pair -> info.put(pair[0], pair[1]));
            String server = info.containsKey("valkey_version")
                    ? "Valkey " + info.get("valkey_version")
                    : "Redis " + info.get("redis_version");
            return String.format(
                    "%s on loopback, JDK %s, %d cores, %s %s",
                    server,
                    System.getProperty("java.version"),
                    Runtime.getRuntime().availableProcessors(),
                    System.getProperty("os.name"),
                    System.getProperty("os.arch"));
        }
    }
}
