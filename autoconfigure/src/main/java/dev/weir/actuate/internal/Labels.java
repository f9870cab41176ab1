package dev.weir.actuate.internal;

import java.util.Locale;

/** The spelling of enum constants in tags and JSON. It is promised, so renaming a constant breaks dashboards. */
final class Labels {

    private Labels() {}

    /** Returns {@code TOKEN_BUCKET} as {@code token-bucket}, as it is written in properties. */
    static String of(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
