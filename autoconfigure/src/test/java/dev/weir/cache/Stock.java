package dev.weir.cache;

import com.zaxxer.hikari.HikariDataSource;
import dev.weir.testing.LosingDataSource;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import jakarta.persistence.Version;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** A table of items in H2, with JDBC and JPA on one transaction manager. Each node has its own pool of ten. */
@EnableTransactionManagement(proxyTargetClass = true)
class Stock {

    private static final AtomicLong IDS = new AtomicLong();

    @Entity(name = "Item")
    static class Item {
        @Id
        long id;

        @Version
        long version;

        String name;
        int stock;

        public long getId() {
            return id;
        }
    }

    /** One node's view of the table. */
    record Table(JdbcTemplate jdbc, EntityManager entities, JpaTransactionManager manager) {

        /** Inserts an item that no test has used, whose name is "old". */
        long insert() {
            long id = IDS.incrementAndGet();
            jdbc.update("insert into Item (id, version, name, stock) values (?, 0, 'old', 10)", id);
            return id;
        }

        String name(long id) {
            return jdbc.queryForObject("select name from Item where id = ?", String.class, id);
        }

        String rename(long id, String name) {
            jdbc.update("update Item set name = ? where id = ?", name, id);
            return name;
        }

        TransactionTemplate transaction(Consumer<TransactionTemplate> settings) {
            TransactionTemplate template = new TransactionTemplate(manager);
            settings.accept(template);
            return template;
        }

        <T> T inTransaction(Supplier<T> work) {
            return new TransactionTemplate(manager).execute(status -> work.get());
        }

        void inRequest(String method, Runnable handler) {
            RequestContextHolder.setRequestAttributes(
                    new ServletRequestAttributes(new MockHttpServletRequest(method, "/")));
            try {
                inView(handler);
            } finally {
                RequestContextHolder.resetRequestAttributes();
            }
        }

        /** Binds an {@code EntityManager} to the thread, as open-in-view does. */
        void inView(Runnable request) {
            try (EntityManager bound = manager.getEntityManagerFactory().createEntityManager()) {
                TransactionSynchronizationManager.bindResource(
                        manager.getEntityManagerFactory(), new EntityManagerHolder(bound));
                request.run();
            } finally {
                TransactionSynchronizationManager.unbindResource(manager.getEntityManagerFactory());
            }
        }
    }

    @Bean
    HikariDataSource pool() {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl("jdbc:h2:mem:stock;DB_CLOSE_DELAY=-1;LOCK_TIMEOUT=10000");
        return pool;
    }

    @Bean
    LosingDataSource dataSource(HikariDataSource pool) {
        return new LosingDataSource(pool);
    }

    @Bean
    LocalContainerEntityManagerFactoryBean entityManagerFactory(LosingDataSource dataSource) {
        return Jpa.factory(dataSource, Map.of(), Item.class);
    }

    @Bean
    JpaTransactionManager transactionManager(EntityManagerFactory factory) {
        return new JpaTransactionManager(factory);
    }

    @Bean
    Table table(LosingDataSource dataSource, JpaTransactionManager manager) {
        return new Table(
                new JdbcTemplate(dataSource),
                SharedEntityManagerCreator.createSharedEntityManager(manager.getEntityManagerFactory()),
                manager);
    }
}
