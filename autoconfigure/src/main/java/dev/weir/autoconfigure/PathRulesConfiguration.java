package dev.weir.autoconfigure;

import dev.weir.autoconfigure.internal.settings.WeirSettings;
import dev.weir.limit.internal.admission.CallerLimits;
import dev.weir.limit.internal.registry.LimitRefresh;
import dev.weir.limit.internal.registry.LimitRegistry;
import dev.weir.web.internal.PathRules;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;

/** Reads the limits that select requests, for a server and for clients alike. */
@Configuration(proxyBeanMethods = false)
class PathRulesConfiguration {

    /** Never lazy, so that the start-up checks see its mistakes. */
    @Bean
    @Lazy(false)
    PathRules weirPaths(LimitRegistry registry, CallerLimits limits, LimitRefresh refresh, WeirSettings settings) {
        return new PathRules(registry, limits, refresh, settings.problems());
    }
}
