package dev.weir.autoconfigure;

import dev.weir.internal.aop.Plans;
import dev.weir.internal.aop.ReturnAdapter;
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
import dev.weir.limit.internal.aop.LimitPlan;
import dev.weir.limit.internal.aop.LimitPlanner;
import dev.weir.limit.internal.aop.RateLimitAspect;
import dev.weir.limit.internal.api.DefaultRateLimiters;
import dev.weir.limit.internal.engine.Admissions;
import dev.weir.limit.internal.engine.LimitEngine;
import dev.weir.limit.internal.registry.LimitRegistry;
import dev.weir.limit.internal.store.BudgetStore;
import dev.weir.limit.internal.store.MemoryBudgets;
import dev.weir.limit.internal.store.RedisBudgets;
import java.lang.annotation.Annotation;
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
import org.springframework.util.function.SingletonSupplier;

/** Sets up {@link RateLimited} and {@link RateLimiters}. */
@AutoConfiguration(after = WeirRedisAutoConfiguration.class)
public final class WeirLimitAutoConfiguration {

    private static final List<Class<? extends Annotation>> ANNOTATIONS = List.of(RateLimited.class);

    WeirLimitAutoConfiguration() {}

    @Bean
    LimitRegistry weirLimitRegistry(WeirSettings settings) {
        WeirProperties properties = settings.properties();
        return new LimitRegistry(
                settings.keyPrefix(), properties.limits(), properties.defaults().limit(), properties.enabled());
    }

    @Bean
    @Conditional(WeirEnabled.class)
    BudgetStore weirBudgetStore(ObjectProvider<RedisGateway> gateways, BeanFactory beans) {
        Clock testClock = WeirAutoConfiguration.testClock(beans);
        RedisGateway gateway = gateways.getIfAvailable();
        return gateway == null ? new MemoryBudgets(testClock) : new RedisBudgets(gateway, testClock);
    }

    @Bean
    @Conditional(WeirEnabled.class)
    LimitEngine weirLimitEngine(BudgetStore store, BeanFactory beans) {
        return new LimitEngine(store, WeirAutoConfiguration.testClock(beans));
    }

    @Bean
    Admissions weirAdmissions(ObjectProvider<LimitEngine> engine) {
        return new Admissions(SingletonSupplier.of(engine::getObject));
    }

    @Bean
    @ConditionalOnMissingBean
    RateLimiters weirRateLimiters(
            LimitRegistry registry,
            Admissions admissions,
            ObjectProvider<LimitEngine> engine,
            KeyEncoder keys,
            Continuations continuations,
            ObjectProvider<BudgetStore> store,
            ObjectProvider<RedisConnectionFactory> factories) {
        Keyspace keyspace = new RedisKeyspace(new ApplicationRedis(factories::getIfUnique)).withRepeats();
        return new DefaultRateLimiters(
                registry,
                admissions,
                SingletonSupplier.of(engine::getObject),
                keys,
                continuations,
                pattern -> store.getObject() instanceof MemoryBudgets memory ? memory.keys() : keyspace.scan(pattern));
    }

    @Bean
    @Conditional(WeirEnabled.class)
    Plans<LimitPlan> weirLimitPlans(
            LimitRegistry registry,
            Admissions admissions,
            LimitEngine engine,
            Expressions expressions,
            KeyEncoder keys,
            ApplicationContext context) {
        boolean webFlux = context instanceof ReactiveWebApplicationContext;
        return new Plans<>(ANNOTATIONS, new LimitPlanner(registry, admissions, engine, expressions, keys, webFlux));
    }

    @Bean
    @Conditional(WeirEnabled.class)
    RateLimitAspect weirRateLimitAspect(Plans<LimitPlan> plans, ReturnAdapter adapter, Expressions expressions) {
        return new RateLimitAspect(plans, adapter, expressions::currentCaller);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    @Conditional(WeirEnabled.class)
    static WeirAdvisor weirRateLimitAdvisor(ObjectProvider<RateLimitAspect> aspect) {
        return new WeirAdvisor(WeirAdvisor.LIMIT_ORDER, ANNOTATIONS, aspect::getObject);
    }
}
