package dev.weir.benchmarks;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Everything that a run measured.
 *
 * @param settings the machine and the method, of each part that differs in them
 * @param timings those whose checks held in every round
 * @param failures the checks that did not hold
 */
record Results(
        List<String> settings,
        List<Timing> timings,
        List<Excess> excesses,
        List<Footprints.Weight> weights,
        List<Footprints.Growth> growths,
        List<String> failures) {

    Results(String setting) {
        this(
                List.of(setting),
                new ArrayList<>(),
                new ArrayList<>(),
                new ArrayList<>(),
                new ArrayList<>(),
                new ArrayList<>());
    }

    /** Returns these with the earlier results of other rows. A row is replaced whole, as only figures of one run compare. */
    Results after(Results earlier) {
        return new Results(
                Stream.concat(earlier.settings.stream(), settings.stream())
                        .distinct()
                        .toList(),
                merge(earlier.timings, timings, Timing::row),
                merge(earlier.excesses, excesses, excess -> Excess.ROW),
                merge(earlier.weights, weights, Footprints.Weight::row),
                merge(earlier.growths, growths, Footprints.Growth::row),
                failures);
    }

    private static <T> List<T> merge(List<T> earlier, List<T> later, Function<T, String> row) {
        List<String> replaced = later.stream().map(row).toList();
        return Stream.concat(earlier.stream().filter(old -> !replaced.contains(row.apply(old))), later.stream())
                .toList();
    }

    List<Timing> of(Row row) {
        return timings.stream().filter(timing -> timing.row().equals(row.id())).toList();
    }

    Optional<Timing> of(Row row, Library library) {
        return of(row).stream().filter(timing -> timing.library() == library).findFirst();
    }
}
