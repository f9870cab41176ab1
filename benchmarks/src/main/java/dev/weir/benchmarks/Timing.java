package dev.weir.benchmarks;

import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.List;

/** One library's result on one row: the calls a second of each iteration, and what else was observed. */
record Timing(String row, Library library, List<Double> callsPerSecond, Observed observed) {

    /** Pools the iterations of several rounds. What else was observed is that of the middle round by speed. */
    static Timing pool(List<Timing> rounds) {
        Timing middle = rounds.stream()
                .sorted(Comparator.comparingDouble(Timing::median))
                .toList()
                .get(rounds.size() / 2);
        List<Double> all =
                rounds.stream().flatMap(round -> round.callsPerSecond.stream()).toList();
        return new Timing(middle.row, middle.library, all, middle.observed);
    }

    /** Unlike the mean, this is not moved by the few seconds in which a shared host takes the cores away. */
    double median() {
        return callsPerSecond.stream().sorted().toList().get(callsPerSecond.size() / 2);
    }

    DoubleSummaryStatistics speed() {
        return callsPerSecond.stream().mapToDouble(Double::doubleValue).summaryStatistics();
    }

    boolean passedChecks() {
        return observed.failure().isEmpty();
    }
}
