package dev.weir.autoconfigure;

import dev.weir.actuate.internal.CacheOperations;
import dev.weir.actuate.internal.ChangeAuthors;
import dev.weir.actuate.internal.LimitOperations;
import dev.weir.actuate.internal.MemoryReport;
import dev.weir.actuate.internal.NodeViews;
import dev.weir.actuate.internal.WeirEndpoint;
import dev.weir.actuate.internal.console.Console;
import dev.weir.actuate.internal.console.ReactiveConsole;
import dev.weir.actuate.internal.console.ServletConsole;
import dev.weir.actuate.internal.nodes.Nodes;
import dev.weir.autoconfigure.internal.boot.database.DataSourceProxies;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.internal.redis.ApplicationRedis;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.stats.ChangeLog;
import dev.weir.keyspace.internal.RedisKeyspace;
import dev.weir.limit.RateLimiters;
import dev.weir.limit.internal.engine.LimitEngine;
import dev.weir.limit.internal.registry.LimitRegistry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.PropertiesEndpointAccessResolver;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.endpoint.expose.EndpointExposure;
import org.springframework.boot.actuate.autoconfigure.endpoint.web.WebEndpointProperties;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Provides the {@code weir} actuator endpoint and its console, if it is both exposed and accessible. */
@AutoConfiguration(after = {WeirLimitAutoConfiguration.class, WeirCacheAutoConfiguration.class})
@ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
public final class WeirEndpointAutoConfiguration {

    WeirEndpointAutoConfiguration() {}

    @Bean
    @ConditionalOnAvailableEndpoint
    WeirEndpoint weirEndpoint(
            KeyEncoder keys,
            LimitRegistry limits,
            RateLimiters limiters,
            ObjectProvider<LimitEngine> engine,
            ObjectProvider<CacheRegistry> cacheRegistry,
            ObjectProvider<DataSourceProxies> dataSources,
            ObjectProvider<RedisGateway> gateway,
            ObjectProvider<Nodes> nodes,
            ChangeLog changes,
            ApplicationRedis redis) {
        if (!limits.isWeirEnabled()) {
            return new WeirEndpoint(keys.prefix(), null);
        }
        CacheRegistry caches = cacheRegistry.getObject();
        RedisKeyspace keyspace = new RedisKeyspace(redis);
        MemoryReport memory = new MemoryReport(keys.prefix(), keyspace, gateway.getIfAvailable(), limits, caches);
        NodeViews views = new NodeViews(nodes.getObject(), gateway.getIfAvailable(), limits, caches);
        var features = new WeirEndpoint.Features(
                new LimitOperations(limits, limiters, engine.getObject(), keys, views, changes),
                new CacheOperations(caches, dataSources.getObject().watcher()::lacks, keys, views, changes),
                memory,
                views);
        return new WeirEndpoint(keys.prefix(), features);
    }

    @Bean
    @ConditionalOnAvailableEndpoint(WeirEndpoint.class)
    ChangeAuthors weirOperators(ObjectProvider<Nodes> nodes) {
        return new ChangeAuthors(nodes::getIfAvailable);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnAvailableEndpoint(endpoint = WeirEndpoint.class, exposure = EndpointExposure.WEB)
    static class Consoles {

        @Bean
        Console.Settings weirConsoleSettings(
                ObjectProvider<WebEndpointProperties> web, KeyEncoder keys, Environment environment) {
            String id = WeirEndpoint.ID.toString();
            String path = web.getIfAvailable(WebEndpointProperties::new)
                    .getPathMapping()
                    .getOrDefault(id, id);
            Access access =
                    new PropertiesEndpointAccessResolver(environment).accessFor(WeirEndpoint.ID, Access.READ_ONLY);
            return new Console.Settings(path, keys.prefix(), access != Access.UNRESTRICTED);
        }

        @Bean
        @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
        ServletConsole weirServletConsole(Console.Settings settings) {
            return new ServletConsole(settings);
        }

        @Bean
        @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
        ReactiveConsole weirReactiveConsole(Console.Settings settings) {
            return new ReactiveConsole(settings);
        }
    }
}
