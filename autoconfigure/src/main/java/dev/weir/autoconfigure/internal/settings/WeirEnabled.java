package dev.weir.autoconfigure.internal.settings;

import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Matches unless {@code weir.enabled} is false, read as leniently as every other property. */
public final class WeirEnabled implements Condition {

    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
        return PropertyBinder.isOn(context.getEnvironment(), "weir.enabled", true);
    }
}
