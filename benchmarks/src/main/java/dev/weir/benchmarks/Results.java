package dev.weir.benchmarks;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Everything that a run measured.
 *
 * @param timings those whose checks held in every round
 * @param failures the checks that did not hold
 */
record Results(
        String setting,
        List<Timing> timings,
        List<Footprints.Weight> weights,
        List<Footprints.Growth> growths,
        List<String> failures) {

    Results(String setting) {
        this(setting, new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    }

    List<Timing> of(Row row) {
        return timings.stream().filter(timing -> timing.row().equals(row.id())).toList();
    }

    Optional<Timing> of(Row row, Library library) {
        return of(row).stream().filter(timing -> timing.library() == library).findFirst();
    }

    Optional<Footprints.Weight> weight(Library library) {
        return weights.stream().filter(weight -> weight.library() == library).findFirst();
    }
}
