package dev.weir.autoconfigure.internal.boot.redis;

import java.util.List;
import java.util.Map;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.health.registry.HealthContributorRegistry;
import org.springframework.boot.health.registry.ReactiveHealthContributorRegistry;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.env.Environment;

/**
 * Takes Boot's {@code redis} health contributor away where only Weir needs Redis, as an outage would turn every node
 * {@code DOWN} while they all still work. It acts once the beans are made, and before the web server starts. The
 * contributor stays if:
 *
 * <ul>
 *   <li>a bean of the application's injects or defines a Redis template, connection factory or listener container, or
 *       has a {@code @RedisListener};
 *   <li>the application has Redis repositories, Redis sessions or a {@code RedisCacheManager} that Weir does not serve;
 *   <li>a health group includes {@code redis}, or {@code management.health.redis.enabled} is set. Code that gets to
 *       Redis only through {@code getBean} must set that, as Weir cannot see it.
 * </ul>
 */
public record BootsRedisHealth(ConfigurableListableBeanFactory beans, Environment environment)
        implements SmartLifecycle {
    private static final String NAME = "redis";

    record Group(@DefaultValue List<String> include) {}

    @Override
    public void start() {
        RedisUsers users = new RedisUsers(beans);
        if (users.isPlumbing("redisHealthContributor") && !isAskedFor() && !users.exist()) {
            beans.getBeanProvider(HealthContributorRegistry.class).forEach(all -> all.unregisterContributor(NAME));
            beans.getBeanProvider(ReactiveHealthContributorRegistry.class)
                    .forEach(all -> all.unregisterContributor(NAME));
        }
    }

    private boolean isAskedFor() {
        Map<String, Group> groups = Binder.get(environment)
                .bind("management.endpoint.health.group", Bindable.mapOf(String.class, Group.class))
                .orElseGet(Map::of);
        return environment.containsProperty("management.health.redis.enabled")
                || groups.values().stream().anyMatch(group -> group.include().contains(NAME));
    }

    @Override
    public int getPhase() {
        return Integer.MIN_VALUE;
    }

    @Override
    public void stop() {}

    @Override
    public boolean isRunning() {
        return false;
    }
}
