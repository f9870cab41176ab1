package dev.weir.autoconfigure.internal.boot.database;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.model.CachePolicies;
import dev.weir.cache.internal.model.Tables;
import dev.weir.internal.aop.StartupChecks;
import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import javax.sql.DataSource;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Stops start-up where a cache has {@code tables}, and Weir would miss reads or writes. */
final class TableChecks {

    private TableChecks() {}

    /** Returns each {@code tables} setting that is on, by the place that a mistake in it would name. */
    static Map<String, Tables> settingsOf(CacheRegistry registry, CachePolicies policies) {
        Map<String, Tables> settings = new TreeMap<>();
        settings.put("weir.defaults.cache.tables", policies.defaultTables());
        registry.caches()
                .forEach(cache -> settings.put(
                        "cache '" + Names.printable(cache.name()) + "'",
                        cache.policy().tables()));
        settings.values().removeIf(tables -> !tables.isOn());
        return settings;
    }

    /**
     * Checks the settings against the application's beans.
     *
     * @param watched the names of the {@code DataSource}s that are watched
     * @param foreseen whether the settings were known before the first bean was made
     */
    static void check(
            Map<String, Tables> settings,
            Set<String> watched,
            boolean foreseen,
            ConfigurableListableBeanFactory beans) {
        Problems problems = new Problems();
        if (StartupChecks.hasBeanOf("io.r2dbc.spi.ConnectionFactory", beans)) {
            settings.forEach((where, tables) -> {
                if (tables.auto()) {
                    problems.add(
                            where,
                            "tables is auto, but Weir cannot see what R2DBC reads or writes. Invalidate by key with"
                                    + " @Invalidates, or name the tables and call Caches.invalidateTable after each write through R2DBC");
                }
            });
        }
        for (String name : beans.getSingletonNames()) {
            if (beans.getSingleton(name) instanceof DataSource && !watched.contains(name)) {
                problems.add(
                        settings.keySet().iterator().next(),
                        "has tables, but the DataSource '" + name + "' was made before Weir could watch it. "
                                + (foreseen
                                        ? "Declare it as a @Bean, and make any post-processor's dependency on it @Lazy"
                                        : "Set tables in the properties too, or declare the cached bean by its own class"));
            }
        }
        problems.throwIfAny();
    }
}
