package dev.weir.protocols.internal.client;

import dev.weir.internal.async.Continuations;
import dev.weir.internal.caller.Callers;
import dev.weir.limit.internal.admission.CallerLimits;
import dev.weir.limit.internal.registry.LimitRegistry;
import dev.weir.web.internal.PathRules;
import java.util.function.Supplier;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.function.SingletonSupplier;

/** What a client needs to apply {@code urls}. */
public record OutgoingLimits(PathRules rules, CallerLimits limits, Callers callers, Continuations continuations) {

    public static Supplier<OutgoingLimits> in(BeanFactory beans) {
        return SingletonSupplier.of(() -> beans.getBean(OutgoingLimits.class));
    }

    /** Returns whether any limit has {@code urls}, without making a connection. */
    public static boolean areSetIn(BeanFactory beans) {
        return beans.getBean(LimitRegistry.class).hasUrls();
    }
}
