package dev.weir.benchmarks;

import java.util.DoubleSummaryStatistics;
import java.util.List;

/** One library's result on one row: the calls a second of each iteration, and what else was observed. */
record Timing(String row, Library library, List<Double> callsPerSecond, Observed observed) {

    DoubleSummaryStatistics speed() {
        return callsPerSecond.stream().mapToDouble(Double::doubleValue).summaryStatistics();
    }

    boolean passedChecks() {
        return observed.failure().isEmpty();
    }
}
