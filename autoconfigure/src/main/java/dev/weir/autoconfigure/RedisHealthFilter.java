package dev.weir.autoconfigure;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.AutoConfigurationImportFilter;
import org.springframework.boot.autoconfigure.AutoConfigurationMetadata;
import org.springframework.context.EnvironmentAware;
import org.springframework.core.env.Environment;

/** Leaves Boot's Redis health check out of an application that runs without Redis, unless it asks for that check. */
final class RedisHealthFilter implements AutoConfigurationImportFilter, EnvironmentAware {
    private boolean unwanted;

    @Override
    public void setEnvironment(Environment environment) {
        unwanted = !RedisEnabled.isOn(environment) && !environment.containsProperty("management.health.redis.enabled");
    }

    @Override
    public boolean[] match(@Nullable String[] classNames, AutoConfigurationMetadata metadata) {
        boolean[] matches = new boolean[classNames.length];
        for (int i = 0; i < matches.length; i++) {
            matches[i] = !(unwanted
                    && String.valueOf(classNames[i])
                            .matches(
                                    "org\\.springframework\\.boot\\..*Redis(Reactive)?HealthContributorAutoConfiguration"));
        }
        return matches;
    }
}
