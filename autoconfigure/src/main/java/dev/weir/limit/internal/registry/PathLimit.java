package dev.weir.limit.internal.registry;

import dev.weir.internal.config.Problems;
import dev.weir.internal.expression.Expressions;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.limit.internal.model.LimitSettings;
import dev.weir.limit.internal.model.NamedLimit;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * A limit that its properties apply to HTTP paths.
 *
 * @param methods as typed; none means all
 */
public record PathLimit(String name, List<String> paths, List<String> methods, LimitRule rule) {

    public static List<PathLimit> all(
            LimitRegistry registry, Expressions expressions, KeyEncoder keys, Problems problems) {
        List<PathLimit> found = new ArrayList<>();
        for (NamedLimit limit : registry.all()) {
            LimitSettings settings = limit.definition().settings();
            String where = "weir.limits." + limit.name();
            if (settings.paths() == null) {
                if (settings.methods() != null) {
                    problems.add(where, "methods narrows paths, and there are none. Add paths, such as /**");
                }
                continue;
            }
            if (settings.finalCost() != null || settings.fallbackMethod() != null) {
                problems.add(where, "final-cost and fallback-method need a method, and do not go with paths");
            }
            found.add(new PathLimit(
                    limit.name(),
                    settings.paths(),
                    Objects.requireNonNullElse(settings.methods(), List.of()),
                    new LimitRule(limit, settings, null, expressions, keys, problems)));
        }
        return found;
    }
}
