package dev.weir.autoconfigure.internal.settings;

import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Matches unless {@code weir.enabled} is false, read as leniently as every other property. */
public final class WeirEnabled implements Condition {

    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
        return in(context.getEnvironment());
    }

    /** Ahead-of-time processing settles conditions when the application is built, so some beans must ask again. */
    public static boolean in(Environment environment) {
        return PropertyBinder.isOn(environment, "weir.enabled", true);
    }
}
