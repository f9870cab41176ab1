package dev.weir.cache.internal.database;

import dev.weir.cache.internal.model.TableNames;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * What is known of one database's tables, and how they change each other. A table is looked at when a statement first
 * names it. Names are in lower case, and those that it returns are {@link TableNames}.
 */
final class Schema {

    /** Tables of one name in more schemas than this are taken to be alike, as those of tenants are. */
    private static final int MOST_NAMESAKES = 8;

    /**
     * @param sameRows the tables behind a view, or above a partition
     * @param cascades its foreign keys that cascade, and the tables that its row security reads
     * @param isOpaque whether its data may come from any table
     */
    private record Table(Set<String> sameRows, List<Metadata.Cascade> cascades, boolean isOpaque) {

        static final Table UNKNOWN = new Table(Set.of(), List.of(), true);
    }

    private final Map<String, List<Metadata.Relation>> relations;
    private final Map<String, Boolean> routines;
    private final List<Trigger> triggers;

    /** The views and partitions that triggers write. */
    private final Set<String> standIns = new HashSet<>();

    private final Map<String, Table> described = new ConcurrentHashMap<>();

    Schema(Metadata metadata) throws SQLException {
        relations = metadata.relations();
        routines = metadata.routines();
        triggers = metadata.triggers(code -> writingRoutineIn(code).isPresent());
        for (Trigger trigger : triggers) {
            for (String name : Objects.requireNonNullElse(trigger.mayWrite(), Set.<String>of())) {
                for (Metadata.Relation relation : namesakes(name)) {
                    if (!relation.isTable() || !metadata.parentsOf(relation).isEmpty()) {
                        standIns.add(name);
                    }
                }
            }
        }
    }

    boolean has(String name) {
        return relations.containsKey(name);
    }

    private List<Metadata.Relation> namesakes(String name) {
        List<Metadata.Relation> all = relations.getOrDefault(name, List.of());
        return all.subList(0, Math.min(all.size(), MOST_NAMESAKES));
    }

    /** Returns the names of all that a statement may read. */
    Set<String> tablesIn(SqlText text) {
        Set<String> tables = new HashSet<>(text.tables);
        text.names.stream().filter(this::has).forEach(tables::add);
        return tables;
    }

    boolean callsRoutine(SqlText text) {
        return text.calls.stream().anyMatch(routines::containsKey);
    }

    Optional<String> writingRoutineIn(SqlText text) {
        return text.calls.stream()
                .filter(name -> routines.getOrDefault(name, false))
                .findAny();
    }

    /** Returns those of the tables, and of the tables that change them, which {@link #describe} must look at. */
    List<String> undescribed(Collection<String> names) {
        return reach(names, true).stream()
                .filter(name -> has(name) && !described.containsKey(name))
                .toList();
    }

    void describe(String name, Metadata metadata) throws SQLException {
        Set<String> sameRows = new HashSet<>();
        List<Metadata.Cascade> cascades = new ArrayList<>();
        boolean opaque = false;
        for (Metadata.Relation relation : namesakes(name)) {
            if (relation.isTable()) {
                sameRows.addAll(metadata.parentsOf(relation));
                cascades.addAll(metadata.cascadesOf(relation));
                for (String condition : metadata.policiesOf(relation)) {
                    SqlText policy = new SqlText("select " + condition);
                    tablesIn(policy).forEach(read -> cascades.add(new Metadata.Cascade(read, true)));
                    opaque |= callsRoutine(policy);
                }
            } else {
                String definition = metadata.definitionOf(relation);
                SqlText view = new SqlText(definition == null ? "" : definition);
                sameRows.addAll(tablesIn(view));
                opaque |= definition == null || view.isUnclear || callsRoutine(view);
            }
        }
        for (Trigger trigger : triggers) {
            if (mayWrite(trigger, name)) {
                cascades.add(new Metadata.Cascade(trigger.table(), true));
            }
        }
        described.put(name, new Table(sameRows, cascades, opaque));
    }

    /** A write to a view or a partition changes other tables than the one that it names, so it counts for all. */
    private boolean mayWrite(Trigger trigger, String name) {
        return trigger.mayWrite() == null
                || trigger.mayWrite().contains(name)
                || !Collections.disjoint(trigger.mayWrite(), standIns);
    }

    /** Returns the versions that change when what these tables give does. */
    Set<String> sourcesOf(Collection<String> names) {
        Set<String> sources = new HashSet<>();
        reach(names, false).forEach(name -> sources.add(TableNames.encode(name)));
        for (String name : reach(names, true)) {
            if (tableOf(name).isOpaque) {
                sources.add(TableNames.ANY);
            }
            for (Metadata.Cascade cascade : tableOf(name).cascades) {
                reach(List.of(cascade.parent()), false).stream()
                        .map(TableNames::encode)
                        .forEach(parent -> sources.add(cascade.onUpdate() ? parent : TableNames.deletesOf(parent)));
            }
        }
        return sources;
    }

    /** Returns the tables that a write to these reaches directly, or null if that may be any. */
    @Nullable
    List<String> targetsOf(Collection<String> names) {
        Set<String> targets = reach(names, false);
        return targets.stream().anyMatch(name -> tableOf(name).isOpaque)
                ? null
                : targets.stream().map(TableNames::encode).toList();
    }

    private Set<String> reach(Collection<String> names, boolean throughCascades) {
        Set<String> reached = new HashSet<>();
        Deque<String> next = new ArrayDeque<>(names);
        while (!next.isEmpty()) {
            String name = next.pop();
            if (reached.add(name)) {
                next.addAll(tableOf(name).sameRows);
                if (throughCascades) {
                    tableOf(name).cascades.forEach(cascade -> next.add(cascade.parent()));
                }
            }
        }
        return reached;
    }

    /** A name that is not listed may be a view that was made since, so its data may come from any table. */
    private Table tableOf(String name) {
        return described.getOrDefault(name, Table.UNKNOWN);
    }
}
