package dev.weir.autoconfigure;

import dev.weir.actuate.internal.nodes.NodeSummaries;
import dev.weir.actuate.internal.nodes.Nodes;
import dev.weir.autoconfigure.internal.settings.WeirEnabled;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.stats.ChangeLog;
import dev.weir.limit.internal.registry.LimitRegistry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.core.env.Environment;

/** Makes this node a part of the view of all nodes, whether or not it has the endpoint itself. */
@AutoConfiguration(after = {WeirLimitAutoConfiguration.class, WeirCacheAutoConfiguration.class})
@Conditional(WeirEnabled.class)
public final class WeirNodesAutoConfiguration {

    WeirNodesAutoConfiguration() {}

    @Bean
    Nodes weirNodes(
            LimitRegistry limits,
            CacheRegistry caches,
            ChangeLog changes,
            ObjectProvider<RedisGateway> gateway,
            KeyEncoder keys,
            Environment environment) {
        return new Nodes(
                new NodeSummaries(limits, caches),
                changes,
                gateway.getIfAvailable(),
                keys.prefix(),
                () -> environment.getProperty("local.server.port"));
    }
}
