package dev.weir.internal.aop;

import dev.weir.internal.config.Problems;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * Works out, once per method, all that a feature needs at call time. {@link Plans} calls it from one thread at a time.
 *
 * @param <P> the feature's plan
 */
public interface Planner<P> {

    /** Returns the plan, or null to leave the method alone. A plan is never used if a problem was noted. */
    @Nullable
    P plan(AdvisedMethod advised, Problems problems);

    /** Checks what can be checked only when every bean's methods have been planned. */
    void finish(Collection<Class<?>> beanClasses, Problems problems);
}
