package dev.weir.cache.internal.database;

import org.jspecify.annotations.Nullable;

/** A statement's text, and its tables in the catalog that it last met. */
final class KnownStatement {

    private record Resolved(Object catalog, Access access) {}

    private final SqlText text;
    private volatile @Nullable Resolved last;

    KnownStatement(String sql) {
        text = new SqlText(sql);
    }

    SqlText text() {
        return text;
    }

    @Nullable
    Access accessIn(Object catalog) {
        Resolved known = last;
        return known != null && known.catalog.equals(catalog) ? known.access : null;
    }

    Access remember(Object catalog, Access access) {
        last = new Resolved(catalog, access);
        return access;
    }
}
