package dev.weir.cache.internal.database;

import dev.weir.cache.internal.model.TableNames;
import dev.weir.internal.Classpath;
import dev.weir.internal.aop.StartupChecks;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.PersistenceException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.ibatis.session.SqlSessionFactory;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Finds the tables that Hibernate's or MyBatis's second-level cache may answer for. Any load may have used that, with
 * no SQL.
 */
public final class MapperCaches {

    private MapperCaches() {}

    /**
     * Returns {@link TableNames}. Where a cache holds the results of queries, or is another provider's, that is any
     * table.
     */
    public static List<String> in(ConfigurableListableBeanFactory beans) {
        List<String> tables = new ArrayList<>();
        if (Classpath.has("org.hibernate.Session")) {
            WithHibernate.collect(beans, tables);
        } else if (StartupChecks.hasBeanOf("jakarta.persistence.EntityManagerFactory", beans)) {
            tables.add(TableNames.ANY);
        }
        if (Classpath.has("org.apache.ibatis.session.SqlSessionFactory") && WithMyBatis.caches(beans)) {
            tables.add(TableNames.ANY);
        }
        return tables;
    }

    private static final class WithHibernate {

        static void collect(ListableBeanFactory beans, List<String> tables) {
            for (EntityManagerFactory bean :
                    beans.getBeansOfType(EntityManagerFactory.class).values()) {
                try {
                    collect(bean.unwrap(SessionFactoryImplementor.class), tables);
                } catch (PersistenceException | IllegalArgumentException otherProviderOrNoPlainTable) {
                    tables.add(TableNames.ANY);
                }
            }
        }

        private static void collect(SessionFactoryImplementor factory, List<String> tables) {
            if (factory.getSessionFactoryOptions().isQueryCacheEnabled()) {
                tables.add(TableNames.ANY);
            }
            Consumer<String[]> add =
                    spaces -> Stream.of(spaces).map(TableNames::parse).forEach(tables::add);
            factory.getMappingMetamodel().forEachEntityDescriptor(entity -> {
                if (entity.canReadFromCache()) {
                    add.accept(entity.getPropertySpaces());
                }
            });
            factory.getMappingMetamodel().forEachCollectionDescriptor(collection -> {
                if (collection.hasCache()) {
                    add.accept(collection.getCollectionSpaces());
                }
            });
        }
    }

    private static final class WithMyBatis {

        static boolean caches(ListableBeanFactory beans) {
            return beans.getBeansOfType(SqlSessionFactory.class).values().stream()
                    .map(SqlSessionFactory::getConfiguration)
                    .anyMatch(configuration -> configuration.isCacheEnabled()
                            && !configuration.getCacheNames().isEmpty());
        }
    }
}
