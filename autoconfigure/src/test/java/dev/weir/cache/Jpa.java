package dev.weir.cache;

import java.util.Map;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;

/** Hibernate, as the tests' applications set it up. */
final class Jpa {

    private Jpa() {}

    /** It creates the entities' tables. */
    static LocalContainerEntityManagerFactoryBean factory(
            DataSource source, Map<String, ?> properties, Class<?>... entities) {
        LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
        factory.setDataSource(source);
        factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
        factory.setManagedTypes(PersistenceManagedTypes.of(
                Stream.of(entities).map(Class::getName).toArray(String[]::new)));
        factory.setJpaPropertyMap(Map.of("hibernate.hbm2ddl.auto", "update"));
        factory.setJpaPropertyMap(properties);
        return factory;
    }
}
