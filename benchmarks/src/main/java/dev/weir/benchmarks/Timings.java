package dev.weir.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.profile.JavaFlightRecorderProfiler;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;

/** Has JMH time one library on one row. */
final class Timings {

    static final String PORT = "benchmarks.port";
    static final String POSTGRES_PORT = "benchmarks.postgres";
    static final String OBSERVED = "benchmarks.observed";
    static final int WARMUP_ITERATIONS = 2;
    static final int ITERATIONS = 5;

    private Timings() {}

    static Timing measure(Row row, Library library, int port, int postgresPort, Options options) throws IOException {
        Path log =
                Files.createDirectories(options.out().resolve("logs")).resolve(row.id() + "." + library.id() + ".log");
        Path observed = Files.createTempFile("weir-benchmark", ".json");
        ChainedOptionsBuilder jmh = new OptionsBuilder()
                .include(Calls.class.getName())
                .param("row", row.id())
                .param("library", library.name())
                .mode(Mode.Throughput)
                .threads(row.threads())
                .forks(1)
                .warmupIterations(WARMUP_ITERATIONS)
                .warmupTime(share(options.warmup(), WARMUP_ITERATIONS))
                .measurementIterations(ITERATIONS)
                .measurementTime(share(options.time(), ITERATIONS))
                .jvmArgs(
                        "-Xms1g",
                        "-Xmx1g",
                        "-XX:+AlwaysPreTouch",
                        "-D" + PORT + "=" + port,
                        "-D" + POSTGRES_PORT + "=" + postgresPort,
                        "-D" + OBSERVED + "=" + observed)
                .shouldFailOnError(true)
                .output(log.toString());
        if (row.id().equals(Row.VIRTUAL)) {
            jmh.jvmArgsAppend("-Djmh.executor=VIRTUAL");
        }
        if (options.jfr()) {
            jmh.addProfiler(
                    JavaFlightRecorderProfiler.class, "dir=" + options.out().resolve("jfr"));
        }
        try {
            List<Double> speeds = new Runner(jmh.build())
                    .runSingle().getAggregatedResult().getIterationResults().stream()
                            .map(iteration -> iteration.getPrimaryResult().getScore())
                            .toList();
            return new Timing(row.id(), library, speeds, Observed.read(observed));
        } catch (RunnerException e) {
            return new Timing(
                    row.id(), library, List.of(), new Observed(0, 0, 0, 0, 0, "", e.getMessage() + "; see " + log));
        } finally {
            Files.delete(observed);
        }
    }

    private static TimeValue share(Duration total, int parts) {
        return TimeValue.milliseconds(Math.max(1, total.toMillis() / parts));
    }
}
