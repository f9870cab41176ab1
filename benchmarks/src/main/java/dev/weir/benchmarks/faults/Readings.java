package dev.weir.benchmarks.faults;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The drill's figures over several runs, as a Markdown table. */
final class Readings {

    private record Row(String fault, String measure, String unit) {}

    private final Map<Row, List<Double>> rows = new LinkedHashMap<>();

    void millis(String fault, String measure, double millis) {
        add(new Row(fault, measure, " ms"), millis);
    }

    void count(String fault, String measure, long count) {
        add(new Row(fault, measure, ""), (double) count);
    }

    private void add(Row row, double value) {
        rows.computeIfAbsent(row, first -> new ArrayList<>()).add(value);
    }

    @Override
    public String toString() {
        StringBuilder table = new StringBuilder("| Fault | Measure | Median | Worst |\n|---|---|--:|--:|\n");
        rows.forEach((row, values) -> {
            List<Double> sorted = values.stream().sorted().toList();
            table.append(String.format(
                    "| %s | %s | %s | %s |\n",
                    row.fault,
                    row.measure,
                    format(sorted.get(sorted.size() / 2), row.unit),
                    format(sorted.get(sorted.size() - 1), row.unit)));
        });
        return table.toString();
    }

    private static String format(double value, String unit) {
        return String.format(Locale.ROOT, value < 10 && !unit.isEmpty() ? "%.2f%s" : "%,.0f%s", value, unit);
    }
}
