package dev.weir.autoconfigure;

import dev.weir.autoconfigure.internal.boot.CacheManagerChoice;
import dev.weir.autoconfigure.internal.settings.WeirEnabled;
import dev.weir.cache.WeirCacheManager;
import dev.weir.cache.internal.codec.json.ValueCodecs;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.model.CachePolicies;
import dev.weir.cache.internal.model.CacheSettings;
import dev.weir.cache.internal.spring.NoCacheManager;
import dev.weir.cache.internal.spring.SharedNames;
import dev.weir.cache.internal.spring.SpringAnnotations;
import dev.weir.cache.internal.spring.SpringCacheInterceptor;
import dev.weir.cache.internal.spring.SpringCacheManager;
import dev.weir.cache.internal.spring.SpringCacheSetup;
import dev.weir.internal.async.Continuations;
import dev.weir.internal.config.Settings;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.ConfigurationCondition;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;

/**
 * Provides {@link WeirCacheManager}, and keeps Weir from changing any other cache manager. It follows Boot's cache
 * configuration, whose other beans an application may need: Hibernate often shares its JCache manager.
 */
@AutoConfiguration(
        after = WeirCacheAutoConfiguration.class,
        afterName = "org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration")
public final class WeirSpringCacheAutoConfiguration {
    WeirSpringCacheAutoConfiguration() {}

    @Bean
    static CacheManagerChoice weirCacheManagerChoice(Environment environment) {
        return new CacheManagerChoice(environment);
    }

    @Bean
    @Conditional(WeirEnabled.class)
    SharedNames weirSharedNames(
            ConfigurableListableBeanFactory beans,
            CacheRegistry registry,
            SpringAnnotations annotations,
            CacheManagerChoice choice) {
        return new SharedNames(beans, registry, annotations, choice.reachesWeir());
    }

    /** A nested configuration is read first, so this stands in only when Weir is off. */
    @Bean(CacheManagerChoice.WEIRS)
    @Conditional(ManagerWanted.class)
    @ConditionalOnMissingBean(WeirCacheManager.class)
    NoCacheManager weirNoCacheManager() {
        return new NoCacheManager();
    }

    @Configuration(proxyBeanMethods = false)
    @Conditional({WeirEnabled.class, ManagerWanted.class})
    static class Enabled {
        @Bean(CacheManagerChoice.WEIRS)
        SpringCacheManager weirCacheManager(BeanFactory beans, Environment environment) {
            return new SpringCacheManager(() -> new SpringCacheManager.Core(
                    beans.getBean(CacheRegistry.class),
                    beans.getBean(CachePolicies.class),
                    beans.getBean(ValueCodecs.class),
                    beans.getBean(Continuations.class),
                    springsSettings(Binder.get(environment))));
        }

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static SpringCacheInterceptor.Installer weirSpringCacheInstaller(BeanFactory beans) {
            return new SpringCacheInterceptor.Installer(beans);
        }

        @Bean
        SpringCacheSetup weirSpringCacheSetup(
                SpringCacheManager manager,
                SpringAnnotations annotations,
                ValueCodecs codecs,
                ObjectProvider<CacheAspectSupport> aspects,
                Environment environment) {
            List<String> names = Binder.get(environment)
                    .bind("spring.cache.cache-names", Bindable.listOf(String.class))
                    .orElseGet(List::of);
            return new SpringCacheSetup(manager, annotations, codecs, names, aspects);
        }

        /** They are read as Boot reads them. A time to live of 0 counts as unset. */
        private static CacheSettings springsSettings(Binder binder) {
            Duration ttl = binder.bind("spring.cache.redis.time-to-live", Duration.class)
                    .orElseGet(() -> Duration.ZERO);
            boolean nulls = binder.bind("spring.cache.redis.cache-null-values", Boolean.class)
                    .orElseGet(() -> true);
            Map<String, @Nullable Duration> ttls = new HashMap<>();
            ttls.put("ttl", ttl.toMillis() > 0 ? ttl : null);
            ttls.put("nullTtl", nulls ? null : Duration.ZERO);
            return Settings.of(CacheSettings.class, ttls);
        }
    }

    static final class ManagerWanted implements ConfigurationCondition {
        @Override
        public ConfigurationPhase getConfigurationPhase() {
            return ConfigurationPhase.REGISTER_BEAN;
        }

        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return CacheManagerChoice.isOn(context.getEnvironment())
                    || CacheManagerChoice.isBuiltOn(Objects.requireNonNull(context.getBeanFactory()));
        }
    }
}
