package dev.weir.protocols.internal.gateway;

import dev.weir.internal.aop.StartupChecks;
import dev.weir.internal.config.Misspellings;
import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.registry.LimitRegistry;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.handler.IgnoreErrorsBindHandler;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.util.function.SingletonSupplier;

/** Checks the ids in {@code routes}, at start-up and after a refresh. A route may also come later, as from service discovery. */
public final class RouteNames {

    /** The one property of a route that matters here. */
    record Route(@Nullable String id) {}

    private RouteNames() {}

    public static void check(
            LimitRegistry registry, boolean hasGateway, ConfigurableApplicationContext context, Problems problems) {
        List<NamedLimit> limits = registry.all().stream()
                .filter(limit -> limit.definition().properties().routes() != null)
                .toList();
        List<String> known = limits.isEmpty() ? List.of() : inProperties(context.getEnvironment());
        Supplier<Collection<Class<?>>> beanClasses = SingletonSupplier.of(
                () -> StartupChecks.beanClasses(context.getBeanFactory()).values());
        for (NamedLimit limit : limits) {
            String where = "weir.limits." + limit.name() + ".routes";
            if (!hasGateway) {
                problems.add(where, "needs Spring Cloud Gateway. For this application's own endpoints, use paths");
                continue;
            }
            Objects.requireNonNull(limit.definition().properties().routes()).stream()
                    .map(String::strip)
                    .filter(id -> !id.contains("*") && known.stream().noneMatch(id::equalsIgnoreCase))
                    .filter(id -> !Misspellings.isConstantIn(beanClasses.get(), id))
                    .forEach(id -> reportUnknown(id, known, where, problems));
        }
    }

    private static void reportUnknown(String id, List<String> known, String where, Problems problems) {
        String meant = Misspellings.meantBy(id, known);
        if (meant != null) {
            problems.add(where, "no route has the id '%s'. Did you mean '%s'?".formatted(Names.printable(id), meant));
        } else {
            LogFactory.getLog(RouteNames.class)
                    .warn("%s: no route has the id '%s' yet. The ids in the properties are %s"
                            .formatted(where, Names.printable(id), known));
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
