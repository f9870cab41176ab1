package dev.weir.benchmarks;

import static dev.weir.benchmarks.Figures.count;
import static dev.weir.benchmarks.Figures.megabytes;
import static dev.weir.benchmarks.Figures.nanos;
import static dev.weir.benchmarks.Figures.plain;
import static dev.weir.benchmarks.Figures.times;

import dev.weir.benchmarks.Footprints.Growth;
import dev.weir.benchmarks.Footprints.Stage;
import dev.weir.benchmarks.Footprints.Weight;
import dev.weir.benchmarks.Row.Target;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;

/** The results as Markdown. */
final class Report {

    private static final double MEMORY_TARGET = 0.8;
    /** "About 10 a second": a remembered refusal lasts 100 ms, and each permit that comes due adds a call or two. */
    private static final int FLOOD_SCRIPTS_PER_SECOND = 20;

    private final Results results;
    private final StringBuilder text = new StringBuilder();

    private Report(Results results) {
        this.results = results;
    }

    static String of(Results results) {
        Report report = new Report(results);
        results.settings().forEach(setting -> report.text.append(setting).append('\n'));
        report.targets();
        report.timings();
        report.excesses();
        report.weights();
        report.growth();
        report.failures();
        return report.text.toString();
    }

    private void targets() {
        List<List<String>> lines = new ArrayList<>();
        for (Row row : Row.ALL) {
            Optional<Timing> best = results.of(row).stream()
                    .filter(timing -> row.peers().contains(timing.library()))
                    .max(Comparator.comparingDouble(timing -> timing.median()));
            results.of(row, Library.WEIR).ifPresent(weir -> {
                best.ifPresent(peer -> lines.add(comparison(row, weir, peer)));
                if (row.isFlood()) {
                    double scripts = weir.observed().scriptsPerSecond();
                    lines.add(List.of(
                            "Redis calls a second in that flood",
                            plain(scripts),
                            "",
                            "",
                            "",
                            "",
                            "about 10",
                            verdict(scripts <= FLOOD_SCRIPTS_PER_SECOND)));
                }
            });
        }
        memory("Redis memory per bucket", Footprints.LIMIT_MEMORY, Library.BUCKET4J, MEMORY_TARGET)
                .ifPresent(lines::add);
        memory("Redis memory per small entry", Footprints.CACHE_MEMORY, Library.SPRING_REDIS, 1.15)
                .ifPresent(lines::add);
        memory("Redis memory for 20 KB of JSON", Footprints.LARGE_MEMORY, Library.SPRING_REDIS, 0.4)
                .ifPresent(lines::add);
        table("Against the targets", List.of("Work", "Weir", "Peer", "Ratio", "Spread", "CPU", "Target", "Met"), lines);
        if (!lines.isEmpty()) {
            text.append("\nThe spread runs from Weir's worst iteration against the peer's best, to the reverse.\n");
            text.append("CPU is Weir's time for a call over the peer's, in the JVM and in Redis together.\n");
        }
    }

    private Optional<List<String>> memory(String title, String row, Library library, double target) {
        return results.weight(row, Library.WEIR)
                .flatMap(weir -> results.weight(row, library).map(peer -> {
                    double ratio = weir.bytesPerKey() / peer.bytesPerKey();
                    return List.of(
                            title,
                            bytes(weir),
                            library.title + ": " + bytes(peer),
                            times(ratio),
                            "",
                            "",
                            "memory ≤ " + times(target),
                            verdict(ratio <= target));
                }));
    }

    private List<String> comparison(Row row, Timing weir, Timing peer) {
        Target target = row.target();
        double median = weir.median() / peer.median();
        double worst = weir.speed().getMin() / peer.speed().getMax();
        double best = weir.speed().getMax() / peer.speed().getMin();
        double ratio = switch (target.kind()) {
            case SPEED -> median;
            case TIME -> 1 / median;
            case MEDIAN -> (double) weir.observed().p50Nanos() / peer.observed().p50Nanos();
        };
        String spread = switch (target.kind()) {
            case SPEED -> plain(worst) + " to " + plain(best);
            case TIME -> plain(1 / best) + " to " + plain(1 / worst);
            case MEDIAN -> "";
        };
        String aim = switch (target.kind()) {
            case SPEED -> "speed ≥ ";
            case TIME -> "time ≤ ";
            case MEDIAN -> "p50 ≤ ";
        };
        boolean aimed = !Double.isNaN(target.ratio());
        boolean met = target.kind() == Target.Kind.SPEED ? ratio >= target.ratio() : ratio <= target.ratio();
        boolean allPeersRan = row.peers().stream()
                .allMatch(library -> results.of(row, library).isPresent());
        return List.of(
                row.title(),
                headline(row, weir),
                peer.library().title + ": " + headline(row, peer),
                times(ratio),
                spread,
                times(weir.observed().cpuNanosPerCall() / peer.observed().cpuNanosPerCall()),
                aimed ? aim + times(target.ratio()) : "none",
                !aimed ? "" : allPeersRan ? verdict(met) : "peers missing");
    }

    private static String headline(Row row, Timing timing) {
        return switch (row.target().kind()) {
            case SPEED -> count(timing.median()) + "/s";
            case TIME -> nanos(1e9 * row.threads() / timing.median());
            case MEDIAN -> nanos((double) timing.observed().p50Nanos());
        };
    }

    private void timings() {
        List<List<String>> lines = new ArrayList<>();
        for (Row row : Row.ALL) {
            String title = row.title();
            for (Timing timing : results.of(row)) {
                Observed observed = timing.observed();
                lines.add(List.of(
                        title,
                        timing.library().title + (observed.note().isEmpty() ? "" : " (" + observed.note() + ")"),
                        count(timing.median()),
                        count(timing.speed().getMin()) + " to "
                                + count(timing.speed().getMax()),
                        row.isAsync() ? "" : nanos((double) observed.p50Nanos()),
                        row.isAsync() ? "" : nanos((double) observed.p99Nanos()),
                        nanos(observed.cpuNanosPerCall()),
                        observed.redisNanosPerCall() < 100 ? "" : nanos(observed.redisNanosPerCall()),
                        count((double) Math.round(observed.scriptsPerSecond()))));
                title = "";
            }
        }
        table(
                "Every measurement",
                List.of("Work", "Library", "Calls/s", "Iterations", "p50", "p99", "CPU", "In Redis", "Scripts/s"),
                lines);
        if (!lines.isEmpty()) {
            text.append("""

                    Each thread calls again as soon as it is answered. Percentiles include one reading of the clock.
                    CPU is for each call, in the JVM and in Redis together. The part in Redis is left out below 100 ns.
                    """);
        }
    }

    private void excesses() {
        table(
                "Over-admission",
                List.of("Library", "Capacity", "Admitted", "Too many"),
                results.excesses().stream()
                        .map(excess -> List.of(
                                excess.library().title,
                                Long.toString(excess.capacity()),
                                Long.toString(excess.admitted()),
                                Long.toString(Math.max(excess.admitted() - excess.capacity(), 0))))
                        .toList());
    }

    private void weights() {
        table(
                "Redis memory",
                List.of("Of", "Library", "Keys", "Each"),
                results.weights().stream()
                        .map(weight -> List.of(
                                weight.row().equals(Footprints.LIMIT_MEMORY)
                                        ? "A bucket"
                                        : weight.row().equals(Footprints.CACHE_MEMORY)
                                                ? "A small entry"
                                                : "20 KB of JSON",
                                weight.library().title,
                                count(weight.keys()),
                                bytes(weight)))
                        .toList());
    }

    private void growth() {
        List<List<String>> lines = new ArrayList<>();
        for (Growth growth : results.growths()) {
            String title = growth.row().equals(Footprints.LIMIT_GROWTH) ? "A bucket per key" : "A cache entry per key";
            for (Stage stage : List.of(growth.small(), growth.large())) {
                lines.add(List.of(
                        title,
                        count(stage.keys()),
                        plain(stage.seconds()) + " s",
                        megabytes(stage.redisBytes()),
                        megabytes(stage.heapBytes())));
                title = "";
            }
            lines.add(List.of(
                    "",
                    factor(growth, Stage::keys),
                    factor(growth, Stage::seconds),
                    factor(growth, Stage::redisBytes),
                    factor(growth, Stage::heapBytes)));
        }
        table("Growth", List.of("Work", "Keys", "Time", "Redis memory", "Heap in use"), lines);
    }

    private static String factor(Growth growth, ToDoubleFunction<Stage> figure) {
        return times(figure.applyAsDouble(growth.large()) / figure.applyAsDouble(growth.small()));
    }

    private void failures() {
        if (results.failures().isEmpty()) {
            text.append("\nEvery check held: the calls were really limited or cached, and no decision was degraded.\n");
        } else {
            text.append("\n### Failed checks\n\nThese measurements are left out above.\n\n");
            results.failures()
                    .forEach(failure -> text.append("- ").append(failure).append('\n'));
        }
    }

    private static String bytes(Weight weight) {
        return plain(weight.bytesPerKey()) + " B";
    }

    private static String verdict(boolean met) {
        return met ? "yes" : "**no**";
    }

    private void table(String heading, List<String> columns, List<List<String>> lines) {
        if (lines.isEmpty()) {
            return;
        }
        text.append("\n### ").append(heading).append("\n\n");
        line(columns);
        text.append("|---".repeat(columns.size())).append("|\n");
        lines.forEach(this::line);
    }

    private void line(List<String> cells) {
        text.append("| ").append(String.join(" | ", cells)).append(" |\n");
    }
}
