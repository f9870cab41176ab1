package dev.weir.benchmarks;

import java.math.BigDecimal;
import java.math.MathContext;

/** Numbers to three significant digits, with their units. */
final class Figures {

    private Figures() {}

    static String plain(double value) {
        return Double.isFinite(value)
                ? BigDecimal.valueOf(value)
                        .round(new MathContext(3))
                        .stripTrailingZeros()
                        .toPlainString()
                : "n/a";
    }

    static String times(double ratio) {
        return plain(ratio) + "×";
    }

    static String count(double value) {
        return value >= 1e6 ? plain(value / 1e6) + "M" : value >= 1e3 ? plain(value / 1e3) + "k" : plain(value);
    }

    static String nanos(double nanos) {
        return nanos >= 1e6
                ? plain(nanos / 1e6) + " ms"
                : nanos >= 1e3 ? plain(nanos / 1e3) + " µs" : plain(nanos) + " ns";
    }

    static String megabytes(long bytes) {
        return plain(Math.round(bytes / 1e5) / 10.0) + " MB";
    }
}
