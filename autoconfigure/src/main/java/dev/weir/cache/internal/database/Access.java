package dev.weir.cache.internal.database;

import dev.weir.cache.internal.model.TableNames;
import java.util.List;

/**
 * The tables that a statement touches, as {@link TableNames}.
 *
 * @param reads those whose writes can change its result
 * @param writes the versions that it changes, unless it {@code writesAll}
 */
record Access(List<String> reads, List<String> writes, boolean writesAll) {

    static final Access NONE = new Access(List.of(), List.of(), false);
    static final Access UNCLEAR = new Access(List.of(TableNames.ANY), List.of(), true);

    boolean isWrite() {
        return writesAll || !writes.isEmpty();
    }
}
