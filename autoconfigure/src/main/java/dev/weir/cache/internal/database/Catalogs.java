package dev.weir.cache.internal.database;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.weir.cache.internal.model.TableNames;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The statements that an application has run, and the catalog of each database that it has reached. */
final class Catalogs {

    private static final int MAX_DATABASES = 1_000;

    /** In characters. A statement's words take about ten times as many bytes. */
    private static final int MAX_KNOWN_SQL = 2_000_000;

    private static final int LONGEST_KNOWN_SQL = 50_000;
    private static final int LEAST_WEIGHT = 100;

    private final Map<String, SqlText> statements = Caffeine.newBuilder()
            .maximumWeight(MAX_KNOWN_SQL)
            .<String, SqlText>weigher((sql, known) -> Math.max(LEAST_WEIGHT, sql.length()))
            .executor(Runnable::run)
            .build()
            .asMap();

    /** By URL, as a routing data source has several. */
    private final Map<String, Catalog> byUrl = Caffeine.newBuilder()
            .maximumSize(MAX_DATABASES)
            .executor(Runnable::run)
            .<String, Catalog>build()
            .asMap();

    private final Set<String> named = ConcurrentHashMap.newKeySet();
    private final AtomicInteger generation = new AtomicInteger();
    private final Supplier<BooleanSupplier> schemaWatch;
    private final Runnable invalidateAll;

    /** {@code schemaWatch} gives a test that holds until any node runs DDL. */
    Catalogs(Supplier<BooleanSupplier> schemaWatch, Runnable invalidateAll) {
        this.invalidateAll = invalidateAll;
        this.schemaWatch = schemaWatch;
    }

    SqlText statement(String sql) {
        return sql.length() > LONGEST_KNOWN_SQL ? new SqlText(sql) : statements.computeIfAbsent(sql, SqlText::new);
    }

    Catalog of(Connection connection) throws SQLException {
        String url = String.valueOf(connection.getMetaData().getURL());
        Catalog known = byUrl.get(url);
        return known != null && known.isCurrent()
                ? known
                : byUrl.compute(url, (same, other) -> other != null && other.isCurrent() ? other : successorOf(other));
    }

    private Catalog successorOf(@Nullable Catalog old) {
        Catalog renewed = old == null ? null : old.renewed();
        if (renewed != null) {
            return renewed;
        }
        int current = generation.get();
        BooleanSupplier noDdlElsewhere = schemaWatch.get();
        return new Catalog(
                () -> generation.get() == current && noDdlElsewhere.getAsBoolean(), named, new Drift(invalidateAll));
    }

    void forget() {
        generation.incrementAndGet();
    }

    /** Takes {@link TableNames} that a cache has in its settings. */
    void name(List<String> tables) {
        if (named.addAll(TableNames.printable(tables))) {
            // A statement that is not known has the catalog look at the named tables.
            statements.clear();
        }
    }

    /** Returns the schemas that have been read, and are still current. */
    List<Schema> schemas() {
        return byUrl.values().stream()
                .filter(Catalog::isCurrent)
                .map(Catalog::schema)
                .filter(Objects::nonNull)
                .toList();
    }
}
