package dev.weir.benchmarks;

import static dev.weir.benchmarks.Figures.count;
import static dev.weir.benchmarks.Figures.megabytes;
import static dev.weir.benchmarks.Figures.nanos;
import static dev.weir.benchmarks.Figures.plain;
import static dev.weir.benchmarks.Figures.times;

import dev.weir.benchmarks.Footprints.Growth;
import dev.weir.benchmarks.Footprints.Stage;
import dev.weir.benchmarks.Footprints.Weight;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;

/** The results as Markdown. */
final class Report {

    private final Results results;
    private final StringBuilder text = new StringBuilder();

    private Report(Results results) {
        this.results = results;
    }

    static String of(Results results) {
        Report report = new Report(results);
        results.settings().forEach(setting -> report.text.append(setting).append('\n'));
        report.comparisons();
        report.timings();
        report.excesses();
        report.weights();
        report.growth();
        report.failures();
        return report.text.toString();
    }

    private void comparisons() {
        List<List<String>> lines = new ArrayList<>();
        for (Row row : Row.ALL) {
            Optional<Timing> fastestPeer = results.of(row).stream()
                    .filter(timing -> row.peers().contains(timing.library()))
                    .max(Comparator.comparingDouble(Timing::median));
            results.of(row, Library.WEIR)
                    .flatMap(weir -> fastestPeer.map(peer -> comparison(row, weir, peer)))
                    .ifPresent(lines::add);
        }
        table("Beside the fastest peer", List.of("Work", "Weir", "Peer", "Ratio", "Spread"), lines);
        if (!lines.isEmpty()) {
            text.append("\nThe spread runs from Weir's worst iteration against the peer's best, to the reverse.\n");
        }
    }

    private static List<String> comparison(Row row, Timing weir, Timing peer) {
        double worst = weir.speed().getMin() / peer.speed().getMax();
        double best = weir.speed().getMax() / peer.speed().getMin();
        return List.of(
                row.title(),
                count(weir.median()) + "/s",
                peer.library().title + ": " + count(peer.median()) + "/s",
                times(weir.median() / peer.median()),
                plain(worst) + " to " + plain(best));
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
