package dev.weir.autoconfigure.internal.settings;

import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Matches unless Weir, or its use of Redis, is turned off. */
public final class RedisEnabled implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
        return new WeirEnabled().matches(context, metadata) && isOn(context.getEnvironment());
    }

    public static boolean isOn(Environment environment) {
        return PropertyBinder.isOn(environment, "weir.redis.enabled", true);
    }
}
