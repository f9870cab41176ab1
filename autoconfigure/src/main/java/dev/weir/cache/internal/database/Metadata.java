package dev.weir.cache.internal.database;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Asks a database about its tables. Names that it gives are in lower case. */
final class Metadata {

    private static final Set<String> SYSTEM_SCHEMAS =
            Set.of("information_schema", "pg_catalog", "pg_toast", "mysql", "sys", "performance_schema");
    private static final Pattern NO_TABLE = Pattern.compile(".*(INDEX|SEQUENCE|TYPE|SYSTEM).*");

    /** SQL Server cuts a view's definition off here. */
    private static final int CUT_DEFINITION = 4_000;

    private static final String ROUTINES = """
            select routine_name, sql_data_access from information_schema.routines
            where lower(routine_schema) not in ('information_schema', 'mysql', 'sys')""";
    private static final String POSTGRES_ROUTINES = """
            select proname, case provolatile when 's' then 'READS' else 'MODIFIES' end
            from pg_catalog.pg_proc p join pg_catalog.pg_language l on l.oid = prolang
            join pg_catalog.pg_namespace n on n.oid = pronamespace
            where provolatile <> 'i' and lanname not in ('c', 'internal')
            and nspname not in ('pg_catalog', 'information_schema')""";
    private static final String VIEW =
            "select view_definition from information_schema.views where table_name = ? and table_schema = ?";
    private static final String POSTGRES_VIEW =
            "select definition from pg_catalog.pg_views where viewname = ? and schemaname = ?";
    private static final String POSTGRES_PARENTS = """
            select p.relname from pg_catalog.pg_inherits join pg_catalog.pg_class p on p.oid = inhparent
            join pg_catalog.pg_class c on c.oid = inhrelid where c.relname = ?""";

    private static final String POSTGRES_POLICIES =
            "select qual from pg_catalog.pg_policies where tablename = ? and schemaname = ?";

    /** H2 has no {@code action_statement}, as its triggers are Java classes. */
    private static final String TRIGGERS =
            "select event_object_table, %s from information_schema.triggers where lower(trigger_schema) <> 'sys'";

    private static final String POSTGRES_TRIGGERS = """
            select relname, case when lanname in ('plpgsql', 'internal') then prosrc end
            from pg_catalog.pg_trigger join pg_catalog.pg_class c on c.oid = tgrelid
            join pg_catalog.pg_proc p on p.oid = tgfoid join pg_catalog.pg_language l on l.oid = prolang
            where not tgisinternal
            union select tablename, definition from pg_catalog.pg_rules where schemaname <> 'pg_catalog'""";

    /** One table or view, spelt as the database has it. */
    record Relation(@Nullable String catalog, @Nullable String schema, String name, String type) {

        /** False for a view, a synonym, and whatever else stands for data that is kept elsewhere. */
        boolean isTable() {
            return type.contains("TABLE") || type.contains("TEMPORARY");
        }

        @Nullable
        String owner() {
            return schema != null ? schema : catalog;
        }
    }

    /** A table's rows change when its parent's are deleted or, with {@code onUpdate}, on any write to the parent. */
    record Cascade(String parent, boolean onUpdate) {}

    interface Question<T> {
        T ask(Metadata metadata) throws SQLException;
    }

    private final Connection connection;
    private final DatabaseMetaData jdbc;
    private final boolean postgres;

    private Metadata(Connection connection) throws SQLException {
        this.connection = connection;
        this.jdbc = connection.getMetaData();
        this.postgres = "PostgreSQL".equals(jdbc.getDatabaseProductName());
    }

    /**
     * Asks on the application's own connection, as a pool may have no second one and a routing data source may choose
     * another database. On PostgreSQL an error would end the transaction, so there a savepoint comes first.
     */
    static <T> T ask(Connection connection, Question<T> question) throws SQLException {
        Metadata metadata = new Metadata(connection);
        if (!metadata.postgres || connection.getAutoCommit()) {
            return question.ask(metadata);
        }
        // In SQL, as a connection of a JTA transaction refuses JDBC's methods for it.
        try (Statement control = connection.createStatement()) {
            control.execute("savepoint weir_catalog");
            try {
                return question.ask(metadata);
            } finally {
                control.execute("rollback to weir_catalog; release weir_catalog");
            }
        }
    }

    /** Returns the application's tables and views by name, those of the connection's own schema first. */
    Map<String, List<Relation>> relations() throws SQLException {
        List<Relation> all = new ArrayList<>();
        try (ResultSet rows = jdbc.getTables(null, null, "%", null)) {
            while (rows.next()) {
                Relation found = new Relation(
                        rows.getString(1), rows.getString(2), rows.getString(3), String.valueOf(rows.getString(4)));
                if (!NO_TABLE.matcher(found.type).matches() && !SYSTEM_SCHEMAS.contains(lower(found.owner()))) {
                    all.add(found);
                }
            }
        }
        String own = jdbc.supportsSchemasInDataManipulation() ? connection.getSchema() : connection.getCatalog();
        return all.stream()
                .sorted(Comparator.comparing(relation -> !Objects.equals(relation.owner(), own)))
                .collect(Collectors.groupingBy(relation -> lower(relation.name)));
    }

    /** Returns the stored functions that may touch tables, each with whether it may write. */
    Map<String, Boolean> routines() throws SQLException {
        Map<String, Boolean> routines = new HashMap<>();
        try (PreparedStatement query = connection.prepareStatement(postgres ? POSTGRES_ROUTINES : ROUTINES);
                ResultSet rows = query.executeQuery()) {
            while (rows.next()) {
                String access = lower(rows.getString(2));
                if (!access.equals("no sql")) {
                    routines.merge(lower(rows.getString(1)), !access.startsWith("reads"), Boolean::logicalOr);
                }
            }
        } catch (SQLException noInformationSchema) {
            try (ResultSet rows = jdbc.getProcedures(null, connection.getSchema(), "%")) {
                while (rows.next()) {
                    routines.put(lower(rows.getString(3)), true);
                }
            }
        }
        return routines;
    }

    /** Returns the triggers that the database shows to this user. */
    List<Trigger> triggers(Predicate<SqlText> callsWritingRoutine) throws SQLException {
        String code = "H2".equals(jdbc.getDatabaseProductName()) ? "null" : "action_statement";
        List<Trigger> triggers = new ArrayList<>();
        try (Statement query = connection.createStatement();
                ResultSet rows = query.executeQuery(postgres ? POSTGRES_TRIGGERS : TRIGGERS.formatted(code))) {
            while (rows.next()) {
                triggers.add(Trigger.of(lower(rows.getString(1)), rows.getString(2), callsWritingRoutine));
            }
        } catch (SQLException noInformationSchema) {
            if (postgres) {
                throw noInformationSchema;
            }
        }
        return triggers;
    }

    /** Returns the conditions of its row security policies. */
    List<String> policiesOf(Relation table) throws SQLException {
        return postgres ? strings(POSTGRES_POLICIES, table.name, table.schema) : List.of();
    }

    /** Returns null if the database does not show all of it to this user. */
    @Nullable
    String definitionOf(Relation view) throws SQLException {
        try {
            return strings(postgres ? POSTGRES_VIEW : VIEW, view.name, view.owner()).stream()
                    .filter(sql -> !sql.isBlank() && sql.length() != CUT_DEFINITION)
                    .findFirst()
                    .orElse(null);
        } catch (SQLException noInformationSchema) {
            if (postgres) {
                throw noInformationSchema;
            }
            return null;
        }
    }

    /** Returns the tables that it is a partition of, or inherits from. */
    List<String> parentsOf(Relation table) throws SQLException {
        return postgres
                ? strings(POSTGRES_PARENTS, table.name).stream()
                        .map(Metadata::lower)
                        .toList()
                : List.of();
    }

    List<Cascade> cascadesOf(Relation table) throws SQLException {
        List<Cascade> cascades = new ArrayList<>();
        try (ResultSet rows = jdbc.getImportedKeys(table.catalog, table.schema, table.name)) {
            while (rows.next()) {
                String parent = lower(rows.getString("PKTABLE_NAME"));
                boolean onUpdate = changesRows(rows.getInt("UPDATE_RULE"));
                if (onUpdate || changesRows(rows.getInt("DELETE_RULE"))) {
                    cascades.add(new Cascade(parent, onUpdate));
                }
            }
        }
        return cascades;
    }

    private static boolean changesRows(int rule) {
        return rule != DatabaseMetaData.importedKeyRestrict && rule != DatabaseMetaData.importedKeyNoAction;
    }

    private List<String> strings(String sql, @Nullable String... parameters) throws SQLException {
        try (PreparedStatement query = connection.prepareStatement(sql)) {
            for (int i = 0; i < parameters.length; i++) {
                query.setString(i + 1, parameters[i]);
            }
            List<String> found = new ArrayList<>();
            try (ResultSet rows = query.executeQuery()) {
                while (rows.next()) {
                    found.add(Objects.requireNonNullElse(rows.getString(1), ""));
                }
            }
            return found;
        }
    }

    private static String lower(@Nullable String name) {
        return name == null ? "" : name.toLowerCase(Locale.ROOT);
    }
}
