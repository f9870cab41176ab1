package dev.weir.benchmarks;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One Lettuce connection to the benchmark's Redis, and the server's own counters. */
final class PlainRedis implements AutoCloseable {

    static final String HOST = "127.0.0.1";

    private final RedisClient client;
    final RedisCommands<String, String> commands;

    PlainRedis(int port) {
        client = client(port);
        commands = client.connect().sync();
    }

    static RedisClient client(int port) {
        return RedisClient.create(RedisURI.create(HOST, port));
    }

    long scriptsRun() {
        String stats = commands.info("commandstats");
        return Long.parseLong(find(stats, "cmdstat_evalsha:calls="))
                + Long.parseLong(find(stats, "cmdstat_eval:calls="));
    }

    long hits() {
        return Long.parseLong(find(commands.info("stats"), "keyspace_hits:"));
    }

    double cpuSeconds() {
        String cpu = commands.info("cpu");
        return Double.parseDouble(find(cpu, "used_cpu_user:")) + Double.parseDouble(find(cpu, "used_cpu_sys:"));
    }

    long usedBytes() {
        return Long.parseLong(find(commands.info("memory"), "used_memory:"));
    }

    String version() {
        String server = commands.info("server");
        return server.contains("valkey_version:")
                ? "Valkey " + find(server, "valkey_version:")
                : "Redis " + find(server, "redis_version:");
    }

    private static String find(String info, String label) {
        Matcher value = Pattern.compile("(?m)^" + label + "([0-9.]+)").matcher(info);
        return value.find() ? value.group(1) : "0";
    }

    @Override
    public void close() {
        client.shutdown();
    }
}
