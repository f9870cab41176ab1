package dev.weir.autoconfigure;

import dev.weir.autoconfigure.internal.boot.cache.CacheManagerChoice;
import dev.weir.autoconfigure.internal.boot.database.DataSourceProxies;
import dev.weir.autoconfigure.internal.check.security.SecurityFirst;
import dev.weir.autoconfigure.internal.settings.WeirEnabled;
import dev.weir.autoconfigure.internal.settings.WeirProperties;
import dev.weir.autoconfigure.internal.settings.WeirSettings;
import dev.weir.cache.CacheCodec;
import dev.weir.cache.Cached;
import dev.weir.cache.Caches;
import dev.weir.cache.Invalidates;
import dev.weir.cache.internal.aop.CacheAspect;
import dev.weir.cache.internal.aop.CachePlan;
import dev.weir.cache.internal.aop.CachePlanner;
import dev.weir.cache.internal.api.InjectedCaches;
import dev.weir.cache.internal.api.NoCaches;
import dev.weir.cache.internal.codec.MixIns;
import dev.weir.cache.internal.codec.json.ValueCodecs;
import dev.weir.cache.internal.codec.node.TrustedClasses;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.CachePolicies;
import dev.weir.cache.internal.parent.SpringAnnotations;
import dev.weir.cache.internal.tx.TransactionTracker;
import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.aop.Plans;
import dev.weir.internal.aop.StartupChecks;
import dev.weir.internal.aop.WeirAdvisor;
import dev.weir.internal.async.Continuations;
import dev.weir.internal.expression.Expressions;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.stats.ChangeLog;
import dev.weir.keyspace.Keyspace;
import io.micrometer.observation.ObservationRegistry;
import java.lang.annotation.Annotation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Caching;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.util.function.SingletonSupplier;

/** Sets up {@code @Cached}, {@code @Invalidates} and {@link Caches}. */
@AutoConfiguration(after = {WeirAutoConfiguration.class, WeirRedisAutoConfiguration.class})
public final class WeirCacheAutoConfiguration {

    private static final List<Class<? extends Annotation>> ANNOTATIONS =
            List.of(Cached.class, Invalidates.class, Invalidates.List.class);

    private static final Duration SCAN_PAUSE = Duration.ofMillis(20);

    WeirCacheAutoConfiguration() {}

    /** A nested configuration is read first, so this stands in only when Weir is off. */
    @Bean
    @ConditionalOnMissingBean
    Caches weirNoCaches() {
        return new NoCaches();
    }

    @Configuration(proxyBeanMethods = false)
    @Conditional(WeirEnabled.class)
    @Import({SpringAnnotations.class, InjectedCaches.class, CacheAspect.class})
    static class Enabled {

        @Bean
        CachePolicies weirCachePolicies(WeirSettings settings, Expressions expressions) {
            WeirProperties properties = settings.properties();
            return new CachePolicies(
                    properties.defaults().cache(),
                    properties.caches(),
                    expressions,
                    properties.redis().enabled() && properties.enabled(),
                    properties.enabled());
        }

        @Bean
        ValueCodecs weirCacheCodecs(
                ObjectProvider<CacheCodec<?>> codecs, WeirSettings settings, ConfigurableListableBeanFactory beans) {
            List<String> packages = new ArrayList<>(settings.trustedPackages());
            if (AutoConfigurationPackages.has(beans)) {
                packages.addAll(AutoConfigurationPackages.get(beans));
            }
            return new ValueCodecs(
                    codecs.orderedStream().toList(),
                    new TrustedClasses(Objects.requireNonNull(beans.getBeanClassLoader()), packages),
                    MixIns.of(beans));
        }

        @Bean
        CacheRegistry weirCacheRegistry(
                ObjectProvider<RedisGateway> gateway,
                ObjectProvider<Keyspace> keyspace,
                TransactionTracker transactions,
                DataSourceProxies dataSources,
                KeyEncoder keys,
                CachePolicies policies,
                WeirSettings settings,
                Continuations continuations,
                ObjectProvider<ObservationRegistry> observations,
                ChangeLog changes,
                BeanFactory beans) {

            CacheRegistry registry = new CacheRegistry(
                    settings.properties().enabled() ? gateway.getIfAvailable() : null,
                    pattern -> keyspace.getObject()
                            .withRepeats()
                            .withPause(SCAN_PAUSE)
                            .scan(pattern),
                    transactions,
                    dataSources.database(),
                    keys,
                    policies,
                    new CacheClock(WeirAutoConfiguration.testClock(beans)),
                    continuations,
                    SingletonSupplier.of(() -> observations.getIfUnique(() -> ObservationRegistry.NOOP)),
                    changes,
                    beans.containsBean(CacheManagerChoice.WEIRS));
            dataSources.watcher().start(registry);
            return registry;
        }

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static DataSourceProxies weirDataSourceProxies(ConfigurableListableBeanFactory beans, Environment environment) {
            return new DataSourceProxies(beans, environment);
        }

        @Bean
        SmartInitializingSingleton weirTableChecks(
                DataSourceProxies dataSources, CacheRegistry registry, CachePolicies policies) {
            return () -> dataSources.finish(registry, policies);
        }

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static TransactionTracker weirTransactionTracker() {
            return new TransactionTracker();
        }

        /** A bean may invalidate as it is destroyed, so those that can are destroyed before the caches close. */
        @Bean
        SmartInitializingSingleton weirCacheShutdownOrder(ConfigurableListableBeanFactory beans) {
            List<Class<? extends Annotation>> writing =
                    List.of(Invalidates.class, Invalidates.List.class, CacheEvict.class, CachePut.class, Caching.class);
            return () -> StartupChecks.beanClasses(beans).forEach((name, type) -> {
                if (CacheManager.class.isAssignableFrom(type)
                        || !AdvisedMethod.annotatedIn(type, writing).isEmpty()) {
                    beans.registerDependentBean("weirCacheRegistry", name);
                }
            });
        }

        @Bean
        Plans<CachePlan> weirCachePlans(
                CacheRegistry registry,
                CachePolicies policies,
                ValueCodecs codecs,
                KeyEncoder keys,
                Expressions expressions,
                SpringAnnotations springs) {
            return new Plans<>(
                    ANNOTATIONS, new CachePlanner(registry, policies, codecs, keys, expressions, springs::names));
        }

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static WeirAdvisor weirCacheAdvisor(ObjectProvider<CacheAspect> aspect) {
            return new WeirAdvisor(WeirAdvisor.CACHE_ORDER, ANNOTATIONS, aspect::getObject);
        }

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static SecurityFirst weirSecurityFirst(ConfigurableListableBeanFactory beans) {
            return new SecurityFirst(beans, beans.containsBean(CacheManagerChoice.WEIRS));
        }
    }
}
