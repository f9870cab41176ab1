package dev.weir.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.springframework.util.FileSystemUtils;

/** A real PostgreSQL on loopback, with its data in a temporary directory and no password. */
public final class Postgres implements AutoCloseable {

    public static final String USER = "weir";

    private final Path programs;
    private final Path home;
    private final int port = TestRedis.freePort();
    private final Thread atExit = new Thread(this::stop);

    /** Takes the directory that holds {@code initdb} and {@code pg_ctl}. */
    public Postgres(String programs) throws IOException {
        this.programs = Path.of(programs);
        home = Files.createTempDirectory("weir-postgres");
        Files.setPosixFilePermissions(home, PosixFilePermissions.fromString("rwxrwxrwx"));
        run("initdb", "--auth=trust", "--no-sync", "--username=" + USER, "--locale=C", "--encoding=UTF8");
        Runtime.getRuntime().addShutdownHook(atExit);
        run(
                "pg_ctl",
                "start",
                "--wait",
                "--log=" + home.resolve("log"),
                "--options=-p " + port
                        + " -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync=off -c max_connections=200");
    }

    public int port() {
        return port;
    }

    public static String jdbcUrl(int port) {
        return "jdbc:postgresql://127.0.0.1:" + port + "/postgres?sslmode=disable&user=" + USER;
    }

    private void run(String program, String... arguments) throws IOException {
        List<String> command = new ArrayList<>();
        if (System.getProperty("user.name").equals("root")) {
            // PostgreSQL refuses to run as root.
            command.addAll(List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"));
        }
        command.addAll(List.of(programs.resolve(program).toString(), "--pgdata=" + home.resolve("data")));
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command)
                .directory(home.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        if (process.onExit().join().exitValue() != 0) {
            throw new IOException(command + " failed: " + output);
        }
    }

    private void stop() {
        try {
            run("pg_ctl", "stop", "--mode=immediate");
            FileSystemUtils.deleteRecursively(home);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        Runtime.getRuntime().removeShutdownHook(atExit);
        stop();
    }
}
