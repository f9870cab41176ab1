package dev.weir.protocols.internal.gateway;

import dev.weir.internal.aop.StartupChecks;
import dev.weir.internal.config.Misspellings;
import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.registry.LimitRegistry;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.handler.IgnoreErrorsBindHandler;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.util.function.SingletonSupplier;

/**
 * Checks the ids in {@code routes}, at start-up and after a refresh, as one that matches no route would limit nothing.
 * An id must stand in Gateway's properties, or as a constant in a bean's code. One with a {@code *} is not checked, and
 * so serves for a route that comes later, as from service discovery.
 */
public final class RouteNames {

    /** An id in a list of routes, or any property of a route in a map, under any of Gateway's prefixes. */
    private static final Pattern ROUTE_PROPERTY =
            Pattern.compile("(?i)(.*\\.)?routes(\\.\\d+\\.id|-?map\\.(?<key>[^.]+)\\..*)");

    private RouteNames() {}

    public static void check(
            LimitRegistry registry, boolean hasGateway, ConfigurableApplicationContext context, Problems problems) {
        List<NamedLimit> limits = registry.all().stream()
                .filter(limit -> limit.definition().properties().routes() != null)
                .filter(limit ->
                        !Boolean.FALSE.equals(limit.definition().settings().enabled()))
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
                    .forEach(id -> problems.add(where, whyUnknown(id, known)));
        }
    }

    private static String whyUnknown(String id, List<String> known) {
        String meant = Misspellings.meantBy(id, known);
        return "no route has the id '%1$s'. %2$s If it is added at run time, write '%1$s*'"
                .formatted(
                        Names.printable(id),
                        meant != null ? "Did you mean '" + meant + "'?" : "The properties have " + known + ".");
    }

    private static List<String> inProperties(Environment environment) {
        Map<String, String> properties = Binder.get(environment)
                .bind("spring.cloud.gateway", Bindable.mapOf(String.class, String.class), new IgnoreErrorsBindHandler())
                .orElseGet(Map::of);
        Set<String> ids = new TreeSet<>();
        properties.forEach((name, value) -> {
            Matcher route = ROUTE_PROPERTY.matcher(name);
            if (route.matches()) {
                ids.add(Objects.requireNonNullElse(route.group("key"), value).strip());
            }
        });
        return List.copyOf(ids);
    }
}
