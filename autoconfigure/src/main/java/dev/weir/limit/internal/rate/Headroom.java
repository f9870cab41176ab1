package dev.weir.limit.internal.rate;

import dev.weir.limit.Algorithm;
import java.util.ArrayList;
import java.util.List;

/**
 * Keeps an outbound limit within its rate as the vendor counts it. Calls take different times to reach the vendor, so
 * two that left a period apart can arrive within one. Each period therefore lasts a fifth longer, and a second at most.
 */
public final class Headroom {

    private static final long MOST_MICROS = 1_000_000;

    private Headroom() {}

    /**
     * Returns an outbound limit's budgets. A rate with no algorithm or capacity of its own gets a log beside it, which
     * holds in any window. A bucket that spaces calls evenly spaces them wider. Any other rate counts as it says.
     */
    public static List<LimitSpec> addTo(List<LimitSpec> specs) {
        List<LimitSpec> all = new ArrayList<>(specs);
        for (int i = 0; i < specs.size(); i++) {
            LimitSpec spec = specs.get(i);
            if (!spec.isMetered()) {
                continue;
            }
            long headroom = Math.min(spec.periodMicros() / 5, MOST_MICROS);
            if (spec.givenAlgorithm() == null && spec.givenCapacity() == null) {
                all.add(spec.asLogOver(spec.periodMicros() + headroom));
            } else if (spec.algorithm() == Algorithm.LEAKY_BUCKET || (spec.isBucket() && spec.size() == 1)) {
                all.set(i, spec.slowedTo(spec.periodMicros() + headroom - headroom % spec.countUnit()));
            }
        }
        return all;
    }
}
