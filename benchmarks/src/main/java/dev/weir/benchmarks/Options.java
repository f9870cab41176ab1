package dev.weir.benchmarks;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.env.SimpleCommandLinePropertySource;

/** The command line. */
record Options(
        List<String> rows,
        List<String> libraries,
        Duration warmup,
        Duration time,
        int rounds,
        int keys,
        boolean jfr,
        boolean append,
        @Nullable String redisServer,
        @Nullable String postgres,
        Path out) {

    private static final List<String> ROWS = Stream.concat(
                    Row.ALL.stream().map(Row::id),
                    Stream.of(
                            Excess.ROW,
                            Footprints.LIMIT_MEMORY,
                            Footprints.CACHE_MEMORY,
                            Footprints.LARGE_MEMORY,
                            Footprints.LIMIT_GROWTH,
                            Footprints.CACHE_GROWTH))
            .toList();
    private static final List<String> LIBRARIES =
            Arrays.stream(Library.values()).map(Library::id).toList();
    private static final Set<String> NAMES = Set.of(
            "rows",
            "libraries",
            "warmup",
            "time",
            "rounds",
            "keys",
            "jfr",
            "append",
            "redis-server",
            "postgres",
            "out");

    static final String USAGE = """
            Usage: benchmarks/run [options]

              --rows=a,b           rows to run; a start such as 'limit' picks all that match
                                   (default: all; limit-virtual runs only on Java 21 or later)
              --libraries=a,b      libraries to run, matched in the same way (default: all)
              --warmup=4s          warm-up for each library on each row; many callers get bursts before it
              --time=3s            measurement for each library on each row, in five iterations
              --rounds=1           times to go through the timed rows; more even out a noisy machine
              --keys=100000        buckets and entries to weigh; growth runs from this to ten times as many
              --jfr                record a flight profile of each timed measurement, under <out>/jfr
              --append             keep the results in <out> of the rows that do not run, to measure in parts
              --redis-server=PATH  the server binary to start (default: the embedded Redis)
              --postgres=DIR       the directory of initdb and pg_ctl; zipf-postgres runs only with it
              --out=DIR            for results.md and .json, and logs (default: benchmarks/target/results)

            Rows: %s
            Libraries: %s
            """.formatted(String.join(", ", ROWS), String.join(", ", LIBRARIES));

    static Options parse(String... args) {
        for (String arg : args) {
            if (!arg.startsWith("--") || !NAMES.contains(arg.substring(2).split("=", 2)[0])) {
                throw new IllegalArgumentException("Unknown option '" + arg + "'. Options are written --name=value.");
            }
        }
        SimpleCommandLinePropertySource line = new SimpleCommandLinePropertySource(args);
        String keys = get(line, "keys", "100000");
        if (!keys.matches("[1-9][0-9]{2,5}")) {
            throw new IllegalArgumentException("--keys must be a number from 100 to 999999.");
        }
        String rounds = get(line, "rounds", "1");
        if (!rounds.matches("[1-9]")) {
            throw new IllegalArgumentException("--rounds must be a number from 1 to 9.");
        }
        return new Options(
                pick(ROWS, get(line, "rows", "")),
                pick(LIBRARIES, get(line, "libraries", "")),
                duration(get(line, "warmup", "4s")),
                duration(get(line, "time", "3s")),
                Integer.parseInt(rounds),
                Integer.parseInt(keys),
                line.containsProperty("jfr"),
                line.containsProperty("append"),
                line.getProperty("redis-server"),
                line.getProperty("postgres"),
                Path.of(get(line, "out", System.getProperty("benchmarks.out", "target/results"))));
    }

    private static String get(SimpleCommandLinePropertySource line, String name, String otherwise) {
        String value = line.getProperty(name);
        return value != null ? value : otherwise;
    }

    private static Duration duration(String text) {
        if (!text.matches("[1-9][0-9]*(ms|s|m)")) {
            throw new IllegalArgumentException("'" + text + "' is not a duration. Write one as 500ms, 4s or 1m.");
        }
        return DurationStyle.SIMPLE.parse(text);
    }

    private static List<String> pick(List<String> known, String wanted) {
        return Arrays.stream(wanted.toLowerCase(Locale.ROOT).split(",", -1))
                .map(String::strip)
                .flatMap(start -> {
                    List<String> matches = known.contains(start)
                            ? List.of(start)
                            : known.stream().filter(id -> id.startsWith(start)).toList();
                    if (matches.isEmpty()) {
                        throw new IllegalArgumentException("'" + start + "' is none of " + known + ".");
                    }
                    return matches.stream();
                })
                .toList();
    }

    boolean includes(String row, Library library) {
        boolean possible = (!row.equals(Row.VIRTUAL) || Runtime.version().feature() >= 21)
                && (!row.equals(Row.DATABASE) || postgres != null);
        return possible && rows.contains(row) && libraries.contains(library.id());
    }
}
