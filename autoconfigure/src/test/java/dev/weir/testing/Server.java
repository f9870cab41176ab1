package dev.weir.testing;

import dev.weir.internal.embedded.RedisProcess;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScanIterator;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.ArrayOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.resource.ClientResources;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** One real Redis process on loopback, which a test can kill, restart and freeze. */
public final class Server implements AutoCloseable {

    static final ClientResources RESOURCES = ClientResources.create();
    private static final RedisClient CLIENT = RedisClient.create(RESOURCES);
    private static final Set<Server> RUNNING = ConcurrentHashMap.newKeySet();

    static {
        CLIENT.setOptions(ClientOptions.builder().autoReconnect(false).build());
        Runtime.getRuntime().addShutdownHook(new Thread(() -> RUNNING.forEach(server -> server.process.close())));
    }

    private final int port;
    private final List<String> settings;
    private volatile RedisProcess process;
    private StatefulRedisConnection<String, String> connection;

    /** Starts a server with these lines of {@code redis.conf}. */
    public Server(int port, List<String> settings) {
        this.port = port;
        this.settings = settings;
        restart();
    }

    /** Returns the binary named by {@code -Dtest.redis}, or else the one that embedded-redis ships. */
    public static String executable() {
        String chosen = System.getProperty("test.redis", "");
        return chosen.isBlank() ? RedisProcess.bundledExecutable() : chosen;
    }

    public int port() {
        return port;
    }

    public String address() {
        return RedisProcess.HOST + ":" + port;
    }

    /** Returns a plain client of this server alone. */
    public synchronized RedisCommands<String, String> commands() {
        if (connection == null || !connection.isOpen()) {
            RedisURI.Builder uri =
                    RedisURI.Builder.redis(RedisProcess.HOST, port).withTimeout(Duration.ofSeconds(30));
            settings.stream()
                    .filter(line -> line.startsWith("requirepass "))
                    .forEach(line -> uri.withPassword(
                            line.substring(line.indexOf(' ') + 1).toCharArray()));
            connection = CLIENT.connect(uri.build());
        }
        return connection.sync();
    }

    /** Sends a command given as words, such as {@code "ACL SETUSER bob on"}. */
    public List<Object> call(String line) {
        String[] words = line.split(" +");
        CommandArgs<String, String> args = new CommandArgs<>(StringCodec.UTF8);
        List.of(words).subList(1, words.length).forEach(args::add);
        return commands().dispatch(CommandType.valueOf(words[0]), new ArrayOutput<>(StringCodec.UTF8), args);
    }

    public List<String> keys(String pattern) {
        return ScanIterator.scan(commands(), ScanArgs.Builder.matches(pattern).limit(1000)).stream()
                .distinct()
                .toList();
    }

    public boolean isRunning() {
        return RUNNING.contains(this);
    }

    /** Kills the process, as a crash would. */
    public synchronized void kill() {
        if (RUNNING.remove(this)) {
            if (connection != null && connection.isOpen()) {
                connection.close();
            }
            process.close();
        }
    }

    /** Starts the server afresh and empty on the same port. */
    public synchronized void restart() {
        kill();
        process = RedisProcess.start(executable(), port, settings);
        RUNNING.add(this);
    }

    /** Stops the process without closing its sockets. Needs a POSIX shell. */
    public void freeze() {
        signal("STOP", process.pid());
    }

    public void thaw() {
        signal("CONT", process.pid());
    }

    /** Sends a signal to a process that the test started. */
    public static void signal(String name, long pid) {
        try {
            Process kill = new ProcessBuilder("sh", "-c", "kill -" + name + " " + pid).start();
            if (kill.onExit().join().exitValue() != 0) {
                throw new IllegalStateException("Cannot send " + name + " to " + pid);
            }
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() {
        kill();
    }
}
