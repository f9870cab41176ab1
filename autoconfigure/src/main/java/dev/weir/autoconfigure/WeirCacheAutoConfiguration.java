package dev.weir.autoconfigure;

import dev.weir.cache.CacheCodec;
import dev.weir.cache.Caches;
import dev.weir.cache.internal.CacheAspect;
import dev.weir.cache.internal.CacheConfig;
import dev.weir.cache.internal.CachePlan;
import dev.weir.cache.internal.CachePlanner;
import dev.weir.cache.internal.CacheRegistry;
import dev.weir.cache.internal.NoCaches;
import dev.weir.cache.internal.codec.ValueCodecs;
import dev.weir.internal.aop.Plans;
import dev.weir.internal.aop.WeirAdvisor;
import dev.weir.internal.async.Continuations;
import dev.weir.internal.expression.Expressions;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.internal.redis.RedisGateway;
import java.time.Clock;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Role;

/** Sets up {@code @Cached}, {@code @Invalidates} and {@link Caches}. */
@AutoConfiguration(after = {WeirAutoConfiguration.class, WeirRedisAutoConfiguration.class})
public final class WeirCacheAutoConfiguration {

    private static final String CLOCK = "weirClock";

    WeirCacheAutoConfiguration() {}

    @Bean
    @Conditional(WeirEnabled.class)
    CacheRegistry weirCaches(
            WeirSettings settings,
            RedisGateway gateway,
            KeyEncoder keys,
            Expressions expressions,
            ObjectProvider<CacheCodec<?>> codecs,
            BeanFactory beans) {
        WeirProperties properties = settings.properties();
        return new CacheRegistry(
                gateway,
                keys,
                new CacheConfig(properties.defaults().cache(), properties.caches(), expressions),
                new ValueCodecs(codecs.orderedStream().toList()),
                beans.containsBean(CLOCK) ? beans.getBean(CLOCK, Clock.class) : null);
    }

    /** Declared after the real one, so that it stands in only when Weir is off. */
    @Bean
    @ConditionalOnMissingBean
    Caches weirNoCaches() {
        return new NoCaches();
    }

    @Bean
    @Conditional(WeirEnabled.class)
    Plans<CachePlan> weirCachePlans(CacheRegistry registry, Expressions expressions) {
        return new Plans<>(new CachePlanner(registry, expressions));
    }

    @Bean
    @Conditional(WeirEnabled.class)
    CacheAspect weirCacheAspect(Plans<CachePlan> plans, Expressions expressions, Continuations continuations) {
        return new CacheAspect(plans, expressions, continuations);
    }

    @Bean
    @Conditional(WeirEnabled.class)
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static WeirAdvisor weirCacheAdvisor(ObjectProvider<CacheAspect> aspect) {
        return new WeirAdvisor(WeirAdvisor.CACHE_ORDER, CachePlanner.ANNOTATIONS, aspect::getObject);
    }
}
