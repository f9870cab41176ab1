package dev.weir.history;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.cache.Cached;
import dev.weir.testing.ChildJvm;
import dev.weir.testing.Postgres;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.json.JsonMapper;

/** Runs the {@link Checker} in a JVM of its own, on today's code and on a release that is known to keep old values. */
@Timeout(value = 30, unit = TimeUnit.MINUTES)
class HistoryTest {

    private static final long SEED = Long.getLong("history.seed", 1);
    private static final int TIMES = Integer.getInteger("history.times", 1);
    private static final String TODAY = Cached.class
            .getProtectionDomain()
            .getCodeSource()
            .getLocation()
            .getPath()
            .replaceFirst("/$", "");

    private static Postgres postgres;

    @TempDir
    Path directory;

    @BeforeAll
    static void start() throws IOException {
        postgres = Database.startServer();
    }

    @AfterAll
    static void stop() {
        postgres.close();
    }

    private Checker.Report check(Rig.Kind kind, boolean byTables, String library) throws IOException {
        String classPath = System.getProperty("java.class.path").replace(TODAY, library);
        try (ChildJvm jvm = new ChildJvm(
                classPath,
                "1g",
                Checker.class,
                kind.name(),
                "" + postgres.port(),
                directory.toString(),
                "" + SEED,
                "" + TIMES,
                "" + byTables)) {
            assertThat(jvm.hear()).as("the library in use").contains(library);
            Checker.Report report = JsonMapper.shared().readValue(jvm.hear(), Checker.Report.class);
            System.out.printf(
                    "%s on %s%s, seed %d: %d reads, %d loads, %d writes, %d stale%n",
                    Path.of(library).getFileName(),
                    kind,
                    byTables ? " with tables" : "",
                    SEED,
                    report.reads(),
                    report.loads(),
                    report.writes(),
                    report.stale());
            report.examples().forEach(example -> System.out.println("  " + example));
            assertThat(report.writes()).isGreaterThan(20);
            assertThat(report.loads()).as("loads, as some reads must be hits").isLessThan(report.reads() * 9 / 10);
            return report;
        }
    }

    @ParameterizedTest
    @EnumSource
    void noReadIsOlderThanAFinishedWrite(Rig.Kind kind) throws IOException {
        assertThat(check(kind, false, TODAY).examples()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void norIsItWithTablesInPlaceOfInvalidations(Rig.Kind kind) throws IOException {
        assertThat(check(kind, true, TODAY).examples()).isEmpty();
    }

    @Test
    void theCheckerFindsTheStaleValuesOfTheRelease() throws IOException {
        String release = Objects.requireNonNull(System.getProperty("release.jar"), "Run .ci/history");

        assertThat(check(Rig.Kind.SERVER, false, release).examples()).isNotEmpty();
    }
}
