package dev.weir.limit.internal.registry;

import dev.weir.internal.config.Problems;
import dev.weir.limit.internal.model.LimitDefinition;
import dev.weir.limit.internal.model.LimitPolicy;
import dev.weir.limit.internal.model.LimitSettings;
import dev.weir.limit.internal.model.NamedLimit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Gives the limits changed properties while the application runs. */
public final class LimitRefresh {

    private final LimitRegistry registry;
    private final List<Consumer<Problems>> steps = new CopyOnWriteArrayList<>();

    public LimitRefresh(LimitRegistry registry) {
        this.registry = registry;
    }

    /** Runs a step after each refresh, to build again what depends on the properties. It notes its mistakes. */
    public void afterEach(Consumer<Problems> step) {
        steps.add(step);
    }

    /** Gives each limit these properties, unless they would be a mistake. What needs a restart is noted too. */
    public synchronized void apply(
            Map<String, LimitSettings> properties, LimitSettings givenDefaults, Problems problems) {
        LimitRegistry.checkDefaults(givenDefaults, problems);
        if (!problems.isEmpty()) {
            return;
        }
        boolean hadUrls = registry.hasUrls();
        LimitSettings defaults = registry.defaults().refreshed(givenDefaults, "weir.defaults.limit", problems);
        Map<NamedLimit, LimitSettings> given = new HashMap<>();
        properties.forEach((name, settings) -> given.put(registry.findOrAdd(name), settings));
        registry.all().forEach(limit -> redefine(limit, given.get(limit), defaults, problems));
        registry.refreshed(defaults, given.keySet());
        if (!hadUrls && registry.hasUrls()) {
            problems.add("weir.limits", "the first limit with urls needs a restart, as clients are made at start-up");
        }
        steps.forEach(step -> step.accept(problems));
    }

    private void redefine(NamedLimit limit, @Nullable LimitSettings given, LimitSettings defaults, Problems problems) {
        LimitDefinition old = limit.definition();
        String where = "weir.limits." + limit.name();
        LimitSettings own = propertiesOf(old, given, where, problems);
        Problems mistakes = new Problems();
        LimitPolicy policy = new LimitDefinition(old.name(), own, defaults, old.annotations()).resolve(mistakes);
        if (mistakes.isEmpty() && policy.base() == null && registry.isDefined(limit)) {
            mistakes.add(where, "has lost its rate. To switch it off, set enabled: false");
        }
        if (mistakes.isEmpty()) {
            limit.redefine(now -> new LimitDefinition(now.name(), own, defaults, now.annotations()));
        }
        problems.addAll(mistakes);
    }

    /** A deleted limit selects no more requests, but keeps its rate for the calls in progress and for code. */
    private static LimitSettings propertiesOf(
            LimitDefinition old, @Nullable LimitSettings given, String where, Problems problems) {
        LimitSettings before = old.properties();
        LimitSettings settings = Objects.requireNonNullElse(given, LimitSettings.UNSET);
        if (!old.annotations().isEmpty()) {
            return before.refreshed(settings, where, problems);
        }
        return given == null && (before.rate() != null || before.concurrent() != null)
                ? before.selectingNothing()
                : settings;
    }
}
