package dev.weir.autoconfigure;

import dev.weir.autoconfigure.internal.boot.cache.CacheManagerChoice;
import dev.weir.autoconfigure.internal.boot.cache.CacheManagerProxies;
import dev.weir.autoconfigure.internal.settings.WeirEnabled;
import dev.weir.cache.WeirCacheManager;
import dev.weir.cache.internal.codec.json.ValueCodecs;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.model.CachePolicies;
import dev.weir.cache.internal.parent.SpringAnnotations;
import dev.weir.cache.internal.parent.Takeover;
import dev.weir.cache.internal.spring.CoreParts;
import dev.weir.cache.internal.spring.SharedNames;
import dev.weir.cache.internal.spring.SpringCacheInterceptor;
import dev.weir.cache.internal.spring.SpringCacheManager;
import dev.weir.cache.internal.spring.SpringCacheSetup;
import dev.weir.cache.internal.spring.SpringCaches;
import dev.weir.internal.async.Continuations;
import dev.weir.internal.key.KeyEncoder;
import java.util.List;
import java.util.Objects;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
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

    /** These exist with {@code weir.enabled=false} too, when Weir's manager stores nothing. */
    @Configuration(proxyBeanMethods = false)
    @Conditional(ManagerWanted.class)
    static class Manager {

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static CacheManagerProxies weirCacheManagerProxies(
                ConfigurableListableBeanFactory beans, Environment environment) {
            return new CacheManagerProxies(beans, environment);
        }

        @Bean
        SpringCaches weirSpringCaches(ConfigurableListableBeanFactory beans, Environment environment) {
            return new SpringCaches(
                    () -> new CoreParts(
                            beans.getBean(CacheRegistry.class),
                            beans.getBean(CachePolicies.class),
                            beans.getBean(ValueCodecs.class),
                            beans.getBean(Continuations.class),
                            new Takeover(beans, beans.getBean(SpringAnnotations.class))),
                    WeirEnabled.in(environment),
                    beans);
        }

        @Bean(CacheManagerChoice.WEIRS)
        SpringCacheManager weirCacheManager(SpringCaches caches, CacheManagerProxies proxies) {
            return new SpringCacheManager(caches, proxies::findParent, () -> !proxies.exists());
        }

        @Bean
        @Conditional(WeirEnabled.class)
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static SpringCacheInterceptor.Installer weirSpringCacheInstaller(BeanFactory beans) {
            return new SpringCacheInterceptor.Installer(beans);
        }

        @Bean
        @Conditional(WeirEnabled.class)
        SpringCacheSetup weirSpringCacheSetup(
                SpringCacheManager manager,
                SpringCaches caches,
                SpringAnnotations annotations,
                KeyEncoder keys,
                ObjectProvider<CacheAspectSupport> aspects,
                CacheManagerChoice choice,
                Environment environment) {
            List<String> names = Binder.get(environment)
                    .bind("spring.cache.cache-names", Bindable.listOf(String.class))
                    .orElseGet(List::of);
            return new SpringCacheSetup(manager, caches, annotations, keys, names, aspects, choice.servesAnnotations());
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
