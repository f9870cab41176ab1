package dev.weir.autoconfigure;

import dev.weir.internal.aop.Plans;
import dev.weir.internal.aop.WeirAdvisor;
import dev.weir.internal.async.Continuations;
import dev.weir.internal.expression.Expressions;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.internal.redis.ApplicationRedis;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.keyspace.Keyspace;
import dev.weir.keyspace.internal.RedisKeyspace;
import dev.weir.limit.RateLimited;
import dev.weir.limit.RateLimiters;
import dev.weir.limit.internal.Admissions;
import dev.weir.limit.internal.DefaultRateLimiters;
import dev.weir.limit.internal.LimitEngine;
import dev.weir.limit.internal.LimitPlan;
import dev.weir.limit.internal.LimitPlanner;
import dev.weir.limit.internal.LimitRegistry;
import dev.weir.limit.internal.RateLimitAspect;
import java.time.Clock;
import java.util.List;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.web.context.reactive.ReactiveWebApplicationContext;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Role;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Sets up {@link RateLimited} and {@link RateLimiters}. */
@AutoConfiguration(after = WeirRedisAutoConfiguration.class)
public final class WeirLimitAutoConfiguration {

    WeirLimitAutoConfiguration() {}

    @Bean
    LimitRegistry weirLimitRegistry(WeirSettings settings) {
        WeirProperties properties = settings.properties();
        return new LimitRegistry(
                settings.keyPrefix(), properties.limits(), properties.defaults().limit(), properties.enabled());
    }

    @Bean
    @Conditional(WeirEnabled.class)
    LimitEngine weirLimitEngine(RedisGateway gateway, BeanFactory beans) {
        return new LimitEngine(
                gateway, beans.containsBean("weirClock") ? beans.getBean("weirClock", Clock.class) : null);
    }

    @Bean
    Admissions weirAdmissions(ObjectProvider<LimitEngine> engine) {
        return new Admissions(engine::getObject);
    }

    @Bean
    @ConditionalOnMissingBean
    RateLimiters weirRateLimiters(
            LimitRegistry registry,
            Admissions admissions,
            KeyEncoder keys,
            Continuations continuations,
            ObjectProvider<RedisConnectionFactory> factories) {
        Keyspace keyspace = new RedisKeyspace(new ApplicationRedis(factories::getIfUnique)).withRepeats();
        return new DefaultRateLimiters(registry, admissions, keys, continuations, keyspace::scan);
    }

    @Bean
    @Conditional(WeirEnabled.class)
    Plans<LimitPlan> weirLimitPlans(
            LimitRegistry registry, Expressions expressions, KeyEncoder keys, ApplicationContext context) {
        return new Plans<>(
                new LimitPlanner(registry, expressions, keys, context instanceof ReactiveWebApplicationContext));
    }

    @Bean
    @Conditional(WeirEnabled.class)
    RateLimitAspect weirRateLimitAspect(
            Plans<LimitPlan> plans, Admissions admissions, Expressions expressions, Continuations continuations) {
        return new RateLimitAspect(plans, admissions, expressions, continuations);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    @Conditional(WeirEnabled.class)
    static WeirAdvisor weirRateLimitAdvisor(ObjectProvider<RateLimitAspect> aspect) {
        return new WeirAdvisor(WeirAdvisor.LIMIT_ORDER, List.of(RateLimited.class), aspect::getObject);
    }
}
