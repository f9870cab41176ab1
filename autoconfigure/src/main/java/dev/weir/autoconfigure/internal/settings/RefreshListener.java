package dev.weir.autoconfigure.internal.settings;

import dev.weir.internal.config.Problems;
import dev.weir.limit.internal.registry.LimitRefresh;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.event.SmartApplicationListener;
import org.springframework.core.env.Environment;

/**
 * Applies changed limits when Spring Cloud refreshes the environment. Its event is known by name, as the library is
 * optional.
 */
public record RefreshListener(LimitRefresh refresh, Environment environment) implements SmartApplicationListener {

    private static final String EVENT = "org.springframework.cloud.context.environment.EnvironmentChangeEvent";
    private static final Log LOG = LogFactory.getLog(RefreshListener.class);

    @Override
    public boolean supportsEventType(Class<? extends ApplicationEvent> type) {
        return type.getName().equals(EVENT);
    }

    @Override
    public void onApplicationEvent(ApplicationEvent event) {
        WeirSettings settings = WeirSettings.bind(environment);
        Problems problems = settings.problems();
        if (problems.isEmpty()) { // A value that cannot be read counts as unset, which could lift a limit.
            refresh.apply(
                    settings.properties().limits(),
                    settings.properties().defaults().limit(),
                    problems);
        }
        if (!problems.isEmpty()) {
            LOG.error("The refresh could not apply these settings: " + problems);
        }
    }
}
