package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import jakarta.persistence.Cacheable;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.hibernate.boot.spi.SessionFactoryOptions;
import org.hibernate.cache.cfg.spi.DomainDataRegionBuildingContext;
import org.hibernate.cache.cfg.spi.DomainDataRegionConfig;
import org.hibernate.cache.spi.support.DomainDataStorageAccess;
import org.hibernate.cache.spi.support.RegionFactoryTemplate;
import org.hibernate.cache.spi.support.StorageAccess;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.transaction.support.TransactionTemplate;

/** A load that Hibernate's second-level cache answers in part. */
@Tag("database")
class SecondLevelCacheTest {

    @Entity(name = "Country")
    @Cacheable
    static class Country {
        @Id
        long id;

        String name = "old";
    }

    /** A provider of that cache, in a map. */
    static class Regions extends RegionFactoryTemplate implements DomainDataStorageAccess {
        private static final long serialVersionUID = 1L;

        private final transient Map<Object, Object> data = new ConcurrentHashMap<>();

        @Override
        protected void prepareForUse(SessionFactoryOptions options, Map<String, Object> settings) {}

        @Override
        protected void releaseFromUse() {}

        @Override
        protected DomainDataStorageAccess createDomainDataStorageAccess(
                DomainDataRegionConfig region, DomainDataRegionBuildingContext context) {
            return this;
        }

        @Override
        protected StorageAccess createQueryResultsRegionStorageAccess(
                String region, SessionFactoryImplementor factory) {
            return this;
        }

        @Override
        protected StorageAccess createTimestampsRegionStorageAccess(String region, SessionFactoryImplementor factory) {
            return this;
        }

        @Override
        public Object getFromCache(Object key, SharedSessionContractImplementor session) {
            return data.get(key);
        }

        @Override
        public void putIntoCache(Object key, Object value, SharedSessionContractImplementor session) {
            data.put(key, value);
        }

        @Override
        public boolean contains(Object key) {
            return data.containsKey(key);
        }

        @Override
        public void evictData() {
            data.clear();
        }

        @Override
        public void evictData(Object key) {
            data.remove(key);
        }

        @Override
        public void release() {}
    }

    static class Beans {
        @Bean
        LocalContainerEntityManagerFactoryBean entityManagerFactory(DataSource source) {
            return Jpa.factory(source, Map.of("hibernate.cache.region.factory_class", new Regions()), Country.class);
        }
    }

    @Test
    void theLoadDependsOnTheTablesOfTheCachedEntities() {
        try (App app = Kitchen.newDatabase()
                .addTo(Queries.addTo(App.builder().properties("weir.redis.enabled=false")))
                .with(Beans.class)
                .start()) {
            EntityManagerFactory factory = app.get(EntityManagerFactory.class);
            EntityManager entities = SharedEntityManagerCreator.createSharedEntityManager(factory);
            TransactionTemplate transaction = new TransactionTemplate(new JpaTransactionManager(factory));
            Queries queries = app.get(Queries.class);
            Supplier<String> read = () -> queries.cached(
                    "k",
                    () -> Kitchen.select(app.get(DataSource.class), "select 1 from note")
                            + entities.find(Country.class, 0L).name);
            transaction.executeWithoutResult(status -> entities.persist(new Country()));
            TestRedis.until(() -> {
                int loads = queries.loads();
                return read.get().endsWith("old") && queries.loads() == loads;
            });
            assertThat(factory.getCache().contains(Country.class, 0L)).isTrue();
            assertThat(app.get(CacheRegistry.class).find("cached").tablesRead()).containsExactly("country", "note");

            transaction.executeWithoutResult(status -> entities.find(Country.class, 0L).name = "new");

            assertThat(read.get()).endsWith("new");
        }
    }
}
