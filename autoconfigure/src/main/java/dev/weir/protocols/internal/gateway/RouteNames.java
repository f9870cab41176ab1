package dev.weir.protocols.internal.gateway;

import dev.weir.internal.aop.StartupChecks;
import dev.weir.internal.config.Misspellings;
import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.registry.LimitRegistry;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.handler.IgnoreErrorsBindHandler;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.Environment;

/** Checks the ids in {@code routes}, at start-up and after a refresh. A route may also come later, as from service discovery. */
public final class RouteNames {

    /** The one property of a route that matters here. */
    record Route(@Nullable String id) {}

    private RouteNames() {}

    public static void check(
            LimitRegistry registry, boolean hasGateway, ConfigurableApplicationContext context, Problems problems) {
        for (NamedLimit limit : registry.all()) {
            for (String typed :
                    Objects.requireNonNullElse(limit.definition().properties().routes(), List.<String>of())) {
                String id = typed.strip();
                String where = "weir.limits." + limit.name() + ".routes";
                List<String> known = inProperties(context.getEnvironment());
                if (!hasGateway) {
                    problems.add(where, "needs Spring Cloud Gateway. For this application's own endpoints, use paths");
                    continue;
                }
                if (id.contains("*")
                        || known.stream().anyMatch(id::equalsIgnoreCase)
                        || Misspellings.isConstantIn(
                                StartupChecks.beanClasses(context.getBeanFactory())
                                        .values(),
                                id)) {
                    continue;
                }
                String meant = Misspellings.meantBy(id, known);
                if (meant != null) {
                    problems.add(
                            where,
                            "no route has the id '%s'. Did you mean '%s'?".formatted(Names.printable(id), meant));
                } else {
                    LogFactory.getLog(RouteNames.class)
                            .warn("%s: no route has the id '%s' yet. The ids in the properties are %s"
                                    .formatted(where, Names.printable(id), known));
                }
            }
        }
    }

    private static List<String> inProperties(Environment environment) {
        return Stream.of("webflux", "webmvc")
                .flatMap(flavour -> Binder.get(environment)
                        .bind(
                                "spring.cloud.gateway.server." + flavour + ".routes",
                                Bindable.listOf(Route.class),
                                new IgnoreErrorsBindHandler())
                        .orElse(List.of())
                        .stream())
                .filter(Objects::nonNull)
                .map(Route::id)
                .filter(Objects::nonNull)
                .toList();
    }
}
