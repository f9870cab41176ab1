package dev.weir.autoconfigure.internal.boot.database;

import dev.weir.autoconfigure.internal.boot.BeanDeclarations;
import dev.weir.autoconfigure.internal.boot.BeanProxies;
import dev.weir.autoconfigure.internal.settings.WeirProperties;
import dev.weir.autoconfigure.internal.settings.WeirSettings;
import dev.weir.cache.Cached;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.core.Database;
import dev.weir.cache.internal.database.MapperCaches;
import dev.weir.cache.internal.database.TableWatcher;
import dev.weir.cache.internal.database.WatchedConnection;
import dev.weir.cache.internal.model.CachePolicies;
import dev.weir.cache.internal.model.Tables;
import dev.weir.internal.Classpath;
import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.config.MisconfigurationException;
import java.sql.Connection;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.PriorityOrdered;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Has the application's {@code DataSource} beans hand out watched connections, if any cache has {@code tables}. That
 * must be decided before the first of them is made, when no cache exists yet. So it looks at the settings and at the
 * annotations of the beans' classes.
 */
public final class DataSourceProxies implements BeanPostProcessor, PriorityOrdered {

    private final TableWatcher watcher = new TableWatcher();
    private final ConfigurableListableBeanFactory beans;
    private final Environment environment;
    private final Supplier<Boolean> wanted = SingletonSupplier.of(this::anyCacheHasTables);
    private final Set<String> watched = ConcurrentHashMap.newKeySet();

    public DataSourceProxies(ConfigurableListableBeanFactory beans, Environment environment) {
        this.beans = beans;
        this.environment = environment;
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    public TableWatcher watcher() {
        return watcher;
    }

    public Database database() {
        if (beans.getBeanNamesForType(DataSource.class, true, false).length > 0) {
            watcher.noteDataSource();
        }
        return wanted.get() ? watcher : Database.UNWATCHED;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (!(bean instanceof DataSource source) || !wanted.get()) {
            return bean;
        }
        watched.add(name);
        watcher.noteDataSource();

        Class<?> type = ClassUtils.getUserClass(bean);
        if (BeanProxies.extendable(type) == type || !new BeanDeclarations(beans).isInjected(type)) {
            return watch(source);
        }
        if (!Classpath.has("org.springframework.jdbc.datasource.DelegatingDataSource")
                || !WithSpringJdbc.watchTargets(source, this::watch)) {
            throw new MisconfigurationException(
                    "DataSource '" + name + "'",
                    "a cache has tables, but no proxy can have the final class or methods of " + type.getSimpleName()
                            + ". Inject it as a DataSource");
        }
        return bean;
    }

    private DataSource watch(DataSource source) {
        ProxyFactory proxy = BeanProxies.factoryFor(source);
        proxy.addAdvice((MethodInterceptor) call -> {
            // A pool evicts only a connection of its own class.
            Arrays.setAll(call.getArguments(), i -> WatchedConnection.unwrap(call.getArguments()[i]));
            Object result = call.proceed();
            Class<?> declared = call.getMethod().getReturnType();
            return result instanceof Connection connection && declared != Object.class
                    ? WatchedConnection.around(connection, declared, watcher)
                    : result;
        });
        return (DataSource) proxy.getProxy(beans.getBeanClassLoader());
    }

    private static final class WithSpringJdbc {

        /** Returns false unless the data source only passes calls on to others, which can be watched in its place. */
        static boolean watchTargets(DataSource source, UnaryOperator<DataSource> watch) {
            if (source instanceof DelegatingDataSource delegating && delegating.getTargetDataSource() != null) {
                delegating.setTargetDataSource(watch.apply(delegating.getTargetDataSource()));
                return true;
            }
            if (source instanceof AbstractRoutingDataSource routing) {
                Map<Object, Object> targets = new HashMap<>();
                routing.getResolvedDataSources().forEach((key, target) -> targets.put(key, watch.apply(target)));
                routing.setTargetDataSources(targets);
                Optional.ofNullable(routing.getResolvedDefaultDataSource())
                        .map(watch)
                        .ifPresent(routing::setDefaultTargetDataSource);
                routing.initialize();
                return true;
            }
            return false;
        }
    }

    private boolean anyCacheHasTables() {
        WeirProperties properties = beans.getBean(WeirSettings.class).properties();
        return Stream.concat(Stream.of(properties.defaults().cache()), properties.caches().values().stream())
                        .anyMatch(settings -> settings.parsedTables().isOn())
                || Stream.of(beans.getBeanNamesForType(Object.class, true, false))
                        .map(name -> beans.getType(name, false))
                        .filter(Objects::nonNull)
                        .flatMap(type -> AdvisedMethod.annotatedIn(type, List.of(Cached.class)).stream())
                        .flatMap(method -> method.onMethodOrClass(Cached.class).stream())
                        .flatMap(cached -> Stream.of(cached.tables()))
                        .anyMatch(table ->
                                !environment.resolvePlaceholders(table).strip().matches("(?i)|none"));
    }

    /** Call it when all beans exist. It runs the {@link TableChecks}, and tells the watcher which tables are named. */
    public void finish(CacheRegistry registry, CachePolicies policies) {
        Map<String, Tables> settings = TableChecks.settingsOf(registry, policies);
        if (settings.isEmpty()) {
            return;
        }
        TableChecks.check(settings, watched, wanted.get(), beans);
        // A bean that writes as it is destroyed depends on a DataSource, so it is destroyed before the caches close.
        watched.forEach(name -> beans.registerDependentBean("weirCacheRegistry", name));
        watcher.declare(
                settings.values().stream()
                        .flatMap(tables -> tables.named().stream())
                        .toList(),
                MapperCaches.in(beans));
        // With a URL or a user of their own, these migrate past the application's DataSource.
        if (Stream.of("org.flywaydb.core.Flyway", "liquibase.Liquibase")
                .anyMatch(tool -> ClassUtils.isPresent(tool, beans.getBeanClassLoader()))) {
            watcher.noteMissedWrite();
        }
    }
}
