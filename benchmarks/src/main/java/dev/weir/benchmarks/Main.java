package dev.weir.benchmarks;

import dev.weir.internal.embedded.RedisProcess;
import dev.weir.testing.Postgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import tools.jackson.databind.json.JsonMapper;

/** Starts a Redis, runs the chosen rows on it, and reports. Exits with 1 if a check failed. */
public final class Main {

    private final Options options;
    private final int port;
    private final PlainRedis redis;
    private final Results results;

    private Main(Options options, int port, PlainRedis redis) {
        this.options = options;
        this.port = port;
        this.redis = redis;
        this.results =
                new Results("%s on loopback, Java %s, %s cores. Warm-up %s s, then %s iterations in %s s. Rounds: %s."
                        .formatted(
                                redis.version(),
                                Runtime.version(),
                                Runtime.getRuntime().availableProcessors(),
                                Figures.plain(options.warmup().toMillis() / 1e3),
                                Timings.ITERATIONS,
                                Figures.plain(options.time().toMillis() / 1e3),
                                options.rounds()));
    }

    public static void main(String[] args) throws IOException {
        if (List.of(args).contains("--help")) {
            System.out.print(Options.USAGE);
            return;
        }
        Options options;
        try {
            options = Options.parse(args);
        } catch (IllegalArgumentException e) {
            System.err.print(e.getMessage() + "\n\n" + Options.USAGE);
            System.exit(2);
            return;
        }
        String binary = Objects.requireNonNullElseGet(options.redisServer(), RedisProcess::bundledExecutable);
        boolean passed;
        try (RedisProcess server = RedisProcess.start(binary, RedisProcess.freePort(), List.of());
                PlainRedis redis = new PlainRedis(server.port())) {
            Runtime.getRuntime().addShutdownHook(new Thread(server::close));
            passed = new Main(options, server.port(), redis).run();
        }
        System.exit(passed ? 0 : 1);
    }

    private boolean run() throws IOException {
        long start = System.nanoTime();
        timeAll();
        Footprints footprints = new Footprints(redis, port, options.keys());
        for (Library library : Excess.LIBRARIES) {
            step(Excess.ROW, library, () -> results.excesses().add(Excess.measure(library, port)));
        }
        for (Library library : Footprints.LIMITERS) {
            step(Footprints.LIMIT_MEMORY, library, () -> results.weights().add(footprints.weighBuckets(library)));
        }
        for (Library library : Footprints.CACHES) {
            step(
                    Footprints.CACHE_MEMORY,
                    library,
                    () -> results.weights().add(footprints.weighEntries(library, Footprints.CACHE_MEMORY)));
        }
        for (Library library : List.of(Library.WEIR, Library.SPRING_REDIS)) {
            step(
                    Footprints.LARGE_MEMORY,
                    library,
                    () -> results.weights().add(footprints.weighEntries(library, Footprints.LARGE_MEMORY)));
        }
        for (String row : List.of(Footprints.LIMIT_GROWTH, Footprints.CACHE_GROWTH)) {
            step(row, Library.WEIR, () -> results.growths().add(footprints.grow(row)));
        }
        if (results.equals(new Results(results.settings().get(0)))) {
            System.err.println("None of those libraries takes part in those rows.");
            return false;
        }
        publish();
        System.err.println("Took " + Duration.ofNanos(System.nanoTime() - start).toSeconds() + " s. Results are in "
                + options.out());
        return results.failures().isEmpty();
    }

    private void timeAll() throws IOException {
        Map<String, List<Timing>> rounds = new LinkedHashMap<>();
        for (int round = 0; round < options.rounds(); round++) {
            for (Row row : Row.ALL) {
                for (Library library : row.libraries()) {
                    if (options.includes(row.id(), library)) {
                        rounds.computeIfAbsent(row.id() + " " + library, id -> new ArrayList<>())
                                .add(time(row, library));
                    }
                }
            }
        }
        rounds.values().stream()
                .filter(timings -> timings.stream().allMatch(Timing::passedChecks))
                .forEach(timings -> results.timings().add(Timing.pool(timings)));
    }

    private Timing time(Row row, Library library) throws IOException {
        System.err.print(row.id() + ", " + library.id() + ": ");
        redis.commands.flushall();
        Timing timing;
        try (Delay delay = row.delay().isZero() ? null : new Delay(port, row.delay());
                Postgres postgres = row.id().equals(Row.DATABASE)
                        ? new Postgres(Objects.requireNonNull(options.postgres()))
                        : null) {
            if (postgres != null) {
                try (OfferTable table = new OfferTable(postgres.port())) {
                    table.create(row.work().keys() + 1);
                }
            }
            timing = Timings.measure(
                    row, library, delay == null ? port : delay.port(), postgres == null ? 0 : postgres.port(), options);
        }
        if (timing.passedChecks()) {
            System.err.println(Figures.count(timing.median()) + "/s, CPU "
                    + Figures.nanos(timing.observed().jvmNanosPerCall()) + " + "
                    + Figures.nanos(timing.observed().redisNanosPerCall()));
        } else {
            fail(row.id(), library, timing.observed().failure());
        }
        return timing;
    }

    private void step(String row, Library library, Runnable measure) {
        if (options.includes(row, library)) {
            System.err.print(row + ", " + library.id() + ": ");
            try {
                measure.run();
                System.err.println("done");
            } catch (RuntimeException e) {
                fail(row, library, e.toString());
            }
        }
    }

    private void fail(String row, Library library, String why) {
        System.err.println("FAILED, " + why);
        results.failures().add(row + ", " + library.title + ": " + why);
    }

    private void publish() throws IOException {
        Path json = Files.createDirectories(options.out()).resolve("results.json");
        Results all = options.append() && Files.exists(json)
                ? results.after(JsonMapper.shared().readValue(json, Results.class))
                : results;
        Files.writeString(options.out().resolve("results.md"), Report.of(all));
        JsonMapper.shared().writerWithDefaultPrettyPrinter().writeValue(json, all);
        Files.copy(options.out().resolve("results.md"), System.out);
        System.out.flush();
    }
}
