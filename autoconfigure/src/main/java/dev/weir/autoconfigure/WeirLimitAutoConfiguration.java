package dev.weir.autoconfigure;

import dev.weir.autoconfigure.internal.settings.RefreshListener;
import dev.weir.autoconfigure.internal.settings.WeirEnabled;
import dev.weir.autoconfigure.internal.settings.WeirProperties;
import dev.weir.autoconfigure.internal.settings.WeirSettings;
import dev.weir.internal.aop.Plans;
import dev.weir.internal.aop.WeirAdvisor;
import dev.weir.internal.async.Futures;
import dev.weir.internal.redis.ApplicationRedis;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.keyspace.Keyspace;
import dev.weir.keyspace.internal.RedisKeyspace;
import dev.weir.limit.RateLimitListener;
import dev.weir.limit.RateLimited;
import dev.weir.limit.RateLimiters;
import dev.weir.limit.internal.admission.CallServices;
import dev.weir.limit.internal.admission.CallerLimits;
import dev.weir.limit.internal.admission.UnreleasedDecisions;
import dev.weir.limit.internal.aop.LimitPlan;
import dev.weir.limit.internal.aop.LimitPlanner;
import dev.weir.limit.internal.aop.RateLimitAspect;
import dev.weir.limit.internal.api.DefaultRateLimiters;
import dev.weir.limit.internal.engine.Admissions;
import dev.weir.limit.internal.engine.DecisionEvents;
import dev.weir.limit.internal.engine.LimitEngine;
import dev.weir.limit.internal.model.LimitClock;
import dev.weir.limit.internal.override.LiveOverrides;
import dev.weir.limit.internal.override.MemoryOverrides;
import dev.weir.limit.internal.override.OverrideStore;
import dev.weir.limit.internal.override.RedisOverrides;
import dev.weir.limit.internal.registry.LimitControls;
import dev.weir.limit.internal.registry.LimitRefresh;
import dev.weir.limit.internal.registry.LimitRegistry;
import dev.weir.limit.internal.registry.LimitUpkeep;
import dev.weir.limit.internal.store.memory.MemoryBudgets;
import dev.weir.limit.internal.store.prefetch.PrefetchingBudgets;
import java.lang.annotation.Annotation;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.web.context.reactive.ReactiveWebApplicationContext;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;

/** Sets up {@link RateLimited} and {@link RateLimiters}. */
@AutoConfiguration(after = WeirRedisAutoConfiguration.class)
@Import({LimitControls.class, UnreleasedDecisions.class, CallServices.class, CallerLimits.class, LimitRefresh.class})
public final class WeirLimitAutoConfiguration {

    private static final List<Class<? extends Annotation>> ANNOTATIONS = List.of(RateLimited.class);

    WeirLimitAutoConfiguration() {}

    @Configuration(proxyBeanMethods = false)
    @Conditional(WeirEnabled.class)
    @Import({LimitUpkeep.class, RefreshListener.class, RateLimitAspect.class})
    static class Enabled {}

    @Bean
    LimitRegistry weirLimitRegistry(WeirSettings settings) {
        WeirProperties properties = settings.properties();
        return new LimitRegistry(
                settings.keyPrefix(), properties.limits(), properties.defaults().limit(), properties.enabled());
    }

    @Bean
    LimitClock weirLimitClock(BeanFactory beans) {
        return new LimitClock(WeirAutoConfiguration.testClock(beans));
    }

    @Bean
    LimitEngine weirLimitEngine(LimitClock clock, ObjectProvider<RedisGateway> gateways) {
        MemoryBudgets memory = new MemoryBudgets(clock);
        RedisGateway gateway = gateways.getIfAvailable();
        if (gateway == null) {
            return new LimitEngine(memory, memory, clock);
        }
        LimitEngine engine = new LimitEngine(new PrefetchingBudgets(gateway, clock, memory), memory, clock);
        // Redis must learn what happened in an outage before it admits many more calls.
        gateway.onRecovery(engine::updateStore);
        return engine;
    }

    /** It reads the overrides at once, so that they hold for this node's first call. */
    @Bean
    LiveOverrides weirLiveOverrides(LimitRegistry registry, ObjectProvider<RedisGateway> gateways, LimitClock clock) {
        RedisGateway gateway = gateways.getIfAvailable();
        OverrideStore store =
                gateway == null ? new MemoryOverrides(clock) : new RedisOverrides(gateway, registry.keyPrefix(), clock);
        LiveOverrides overrides = new LiveOverrides(store, registry.overrides(), clock);
        Futures.join(overrides.poll());
        return overrides;
    }

    @Bean
    DecisionEvents weirDecisionEvents(ListableBeanFactory beans) {
        Map<String, Supplier<RateLimitListener>> listeners = new LinkedHashMap<>();
        for (String name : beans.getBeanNamesForType(RateLimitListener.class, true, false)) {
            listeners.put(name, () -> beans.getBean(name, RateLimitListener.class));
        }
        return new DecisionEvents(listeners);
    }

    @Bean
    Admissions weirAdmissions(LimitEngine engine, DecisionEvents events, ObjectProvider<LimitUpkeep> upkeep) {
        upkeep.getIfAvailable(); // It must run before the first call, even where beans are lazy.
        return new Admissions(engine, events);
    }

    @Bean
    @ConditionalOnMissingBean
    RateLimiters weirRateLimiters(
            LimitRegistry registry,
            CallServices services,
            CallerLimits callerLimits,
            WeirSettings settings,
            ApplicationRedis redis) {
        Keyspace keyspace = new RedisKeyspace(redis).withRepeats();
        return new DefaultRateLimiters(
                registry,
                services,
                callerLimits,
                pattern -> settings.properties().redis().enabled() ? keyspace.scan(pattern) : Stream.empty());
    }

    @Bean
    @Conditional(WeirEnabled.class)
    Plans<LimitPlan> weirLimitPlans(LimitRegistry registry, CallServices services, ApplicationContext context) {
        boolean webFlux = context instanceof ReactiveWebApplicationContext;
        return new Plans<>(ANNOTATIONS, new LimitPlanner(registry, services, webFlux));
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    @Conditional(WeirEnabled.class)
    static WeirAdvisor weirRateLimitAdvisor(ObjectProvider<RateLimitAspect> aspect) {
        return new WeirAdvisor(WeirAdvisor.LIMIT_ORDER, ANNOTATIONS, aspect::getObject);
    }
}
