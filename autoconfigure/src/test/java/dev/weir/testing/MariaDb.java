package dev.weir.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.springframework.util.FileSystemUtils;

/** A real MariaDB on loopback, with its data in a temporary directory and no password. */
public final class MariaDb {

    private final int port = TestRedis.freePort();

    /** Takes the directory above {@code bin/mariadb-install-db} and {@code sbin/mariadbd}. The server ends with the JVM. */
    public MariaDb(String base) throws IOException {
        Path home = Files.createTempDirectory("weir-mariadb");
        List<String> options = List.of(
                "--no-defaults",
                "--basedir=" + base,
                "--datadir=" + home.resolve("data"),
                "--user=" + System.getProperty("user.name"),
                // A server that starts deletes all temporary tables there, another server's too.
                "--tmpdir=" + home,
                "--innodb-flush-log-at-trx-commit=0");
        Path log = home.resolve("log");
        if (start(log, base + "/bin/mariadb-install-db", options, "--auth-root-authentication-method=normal")
                        .onExit()
                        .join()
                        .exitValue()
                != 0) {
            throw new IOException(Files.readString(log));
        }
        Process server = start(
                log,
                base + "/sbin/mariadbd",
                options,
                "--bind-address=127.0.0.1",
                "--port=" + port,
                "--socket=" + home.resolve("socket"));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            server.destroyForcibly().onExit().join();
            FileSystemUtils.deleteRecursively(home.toFile());
        }));
        TestRedis.until(() -> Files.readString(log).contains("ready for connections"));
    }

    private static Process start(Path log, String program, List<String> options, String... more) throws IOException {
        List<String> command = new ArrayList<>(List.of(program));
        command.addAll(options);
        command.addAll(List.of(more));
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
    }

    public String jdbcUrl(String database) {
        return "jdbc:mariadb://127.0.0.1:" + port + "/" + database + "?user=root";
    }
}
