package dev.weir.autoconfigure;

import dev.weir.cache.CacheCodec;
import dev.weir.cache.Cached;
import dev.weir.cache.Caches;
import dev.weir.cache.Invalidates;
import dev.weir.cache.internal.aop.CacheAspect;
import dev.weir.cache.internal.aop.CachePlan;
import dev.weir.cache.internal.aop.CachePlanner;
import dev.weir.cache.internal.api.InjectedCaches;
import dev.weir.cache.internal.api.NoCaches;
import dev.weir.cache.internal.codec.json.JsonCodecs;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.CachePolicies;
import dev.weir.internal.aop.Plans;
import dev.weir.internal.aop.ReturnAdapter;
import dev.weir.internal.aop.WeirAdvisor;
import dev.weir.internal.expression.Expressions;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.internal.redis.RedisGateway;
import java.lang.annotation.Annotation;
import java.util.List;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;

/** Sets up {@code @Cached}, {@code @Invalidates} and {@link Caches}. */
@AutoConfiguration(after = {WeirAutoConfiguration.class, WeirRedisAutoConfiguration.class})
public final class WeirCacheAutoConfiguration {

    private static final List<Class<? extends Annotation>> ANNOTATIONS =
            List.of(Cached.class, Invalidates.class, Invalidates.List.class);

    WeirCacheAutoConfiguration() {}

    /** A nested configuration is read first, so this stands in only when Weir is off. */
    @Bean
    @ConditionalOnMissingBean
    Caches weirNoCaches() {
        return new NoCaches();
    }

    @Configuration(proxyBeanMethods = false)
    @Conditional(WeirEnabled.class)
    static class Enabled {

        @Bean
        CachePolicies weirCachePolicies(WeirSettings settings, Expressions expressions) {
            WeirProperties properties = settings.properties();
            return new CachePolicies(properties.defaults().cache(), properties.caches(), expressions);
        }

        @Bean
        JsonCodecs weirCacheCodecs(ObjectProvider<CacheCodec<?>> codecs) {
            return new JsonCodecs(codecs.orderedStream().toList());
        }

        @Bean
        CacheRegistry weirCacheRegistry(
                RedisGateway gateway, KeyEncoder keys, CachePolicies policies, BeanFactory beans) {
            return new CacheRegistry(gateway, keys, policies, new CacheClock(WeirAutoConfiguration.testClock(beans)));
        }

        @Bean
        Caches weirCaches(CacheRegistry registry, CachePolicies policies, JsonCodecs codecs, KeyEncoder keys) {
            return new InjectedCaches(registry, policies, codecs, keys);
        }

        @Bean
        Plans<CachePlan> weirCachePlans(
                CacheRegistry registry,
                CachePolicies policies,
                JsonCodecs codecs,
                KeyEncoder keys,
                Expressions expressions) {
            return new Plans<>(ANNOTATIONS, new CachePlanner(registry, policies, codecs, keys, expressions));
        }

        @Bean
        CacheAspect weirCacheAspect(Plans<CachePlan> plans, ReturnAdapter adapter) {
            return new CacheAspect(plans, adapter);
        }

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static WeirAdvisor weirCacheAdvisor(ObjectProvider<CacheAspect> aspect) {
            return new WeirAdvisor(WeirAdvisor.CACHE_ORDER, ANNOTATIONS, aspect::getObject);
        }
    }
}
