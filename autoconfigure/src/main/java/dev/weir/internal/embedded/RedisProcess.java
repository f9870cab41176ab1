package dev.weir.internal.embedded;

import dev.weir.internal.Classpath;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.springframework.util.FileSystemUtils;
import redis.embedded.core.ExecutableProvider;

/**
 * A Redis server in a child process, on loopback, that keeps nothing. embedded-redis supplies only the binary: its own
 * launcher stops Redis from a shutdown hook, while the application is still finishing requests.
 */
public final class RedisProcess implements AutoCloseable {

    public static final String HOST = "127.0.0.1";

    private static final Duration LONGEST_START = Duration.ofSeconds(30);
    private static final Pattern READY = Pattern.compile("(?i)ready to accept connections|Sentinel ID is");

    private static String bundled = "";

    private final Path directory;
    private final Process process;
    private final int port;

    private RedisProcess(String executable, int port, List<String> settings) throws IOException {
        this.port = port;
        directory = Files.createTempDirectory("weir-redis");
        List<String> lines = new ArrayList<>(List.of("bind " + HOST, "port " + port));
        lines.addAll(settings);
        List<String> command = new ArrayList<>(List.of(executable, "redis.conf"));
        if (settings.stream().anyMatch(line -> line.startsWith("sentinel "))) {
            command.add("--sentinel");
        } else {
            lines.add(0, "save \"\"");
        }
        Files.write(directory.resolve("redis.conf"), lines);
        try {
            process = new ProcessBuilder(command)
                    .directory(directory.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(directory.resolve("redis.log").toFile())
                    .start();
        } catch (IOException e) {
            FileSystemUtils.deleteRecursively(directory);
            throw e;
        }
    }

    /**
     * Starts a server and waits until it is ready.
     *
     * @param executable a path, or a name on the {@code PATH}
     * @param settings lines of {@code redis.conf}; one that starts with {@code sentinel} makes the server a Sentinel
     * @throws IllegalStateException with the server's output, if it does not start
     */
    public static RedisProcess start(String executable, int port, List<String> settings) {
        Path path = Path.of(executable);
        try {
            RedisProcess server = new RedisProcess(
                    path.getParent() == null
                            ? executable
                            : path.toAbsolutePath().toString(),
                    port,
                    settings);
            server.awaitReady(executable);
            return server;
        } catch (IOException e) {
            throw new IllegalStateException("Cannot run " + executable + ": " + e.getMessage(), e);
        }
    }

    /** Returns the path of the Redis that embedded-redis ships, unpacked once per JVM. */
    public static synchronized String bundledExecutable() {
        if (!Classpath.has("redis.embedded.core.ExecutableProvider")) {
            throw new IllegalStateException(
                    "com.github.codemonstur:embedded-redis is not on the classpath (add that dependency)");
        }
        try {
            if (bundled.isEmpty()) {
                bundled = ExecutableProvider.newJarResourceProvider().get().getAbsolutePath();
            }
            return bundled;
        } catch (IOException | RuntimeException e) {
            // For a platform that it has no binary for, embedded-redis throws one of several unchecked exceptions.
            throw new IllegalStateException("Cannot unpack a binary of embedded-redis for this platform: " + e, e);
        }
    }

    /** Returns a loopback port that was free a moment ago. */
    public static int freePort() {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void awaitReady(String executable) {
        long deadline = System.nanoTime() + LONGEST_START.toNanos();
        try {
            while (!READY.matcher(output()).find()) {
                if (process.waitFor(5, TimeUnit.MILLISECONDS) || System.nanoTime() - deadline > 0) {
                    String output = output().strip();
                    close();
                    throw new IllegalStateException(executable + " did not start. It said: " + output);
                }
            }
        } catch (InterruptedException e) {
            close();
            Thread.currentThread().interrupt();
            throw new IllegalStateException("Interrupted while " + executable + " was starting", e);
        }
    }

    /**
     * Covers {@code kill -9}, after which no shutdown hook runs. A shell waits on a pipe from this JVM, which closes
     * however the JVM ends, and then kills the server.
     */
    @SuppressWarnings("FutureReturnValueIgnored")
    void stopWhenJvmDies() {
        try {
            Process watchdog = new ProcessBuilder("/bin/sh", "-c", "read line; kill -9 " + process.pid()).start();
            // Another process may get the server's id next. A ProcessHandle kills without closing the pipe first.
            process.onExit().thenRun(() -> watchdog.toHandle().destroyForcibly());
        } catch (IOException noShell) {
            // Windows has none, so there the server is left to the shutdown hook.
        }
    }

    String output() {
        try {
            return Files.readString(directory.resolve("redis.log"), StandardCharsets.ISO_8859_1);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public int port() {
        return port;
    }

    public long pid() {
        return process.pid();
    }

    /** Kills the server, which has nothing to save, and removes its files. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
        FileSystemUtils.deleteRecursively(directory.toFile());
    }
}
