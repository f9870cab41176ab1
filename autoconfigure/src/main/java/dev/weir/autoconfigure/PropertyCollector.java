package dev.weir.autoconfigure;

import dev.weir.autoconfigure.PropertyShape.Kind;
import dev.weir.autoconfigure.PropertyShape.Step;
import dev.weir.internal.config.Durations;
import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.core.convert.ConversionException;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.util.ClassUtils;

/**
 * Gathers the {@code weir} properties of all sources under one spelling, each checked and converted. Boot's binder
 * alone would stop at the first mistake, pass over unknown fields, read {@code ttl: 60} as milliseconds, and make two
 * limits of {@code login-ip} and {@code WEIR_LIMITS_LOGINIP_RATE}.
 */
final class PropertyCollector {

    private static final ConfigurationPropertyName WEIR = ConfigurationPropertyName.of("weir");

    private record Found(PropertyShape shape, String text) {}

    private final Environment environment;
    private final Problems problems;
    private final List<Found> found = new ArrayList<>();
    /** The source that set each property, or any element of a list, first. */
    private final Map<String, ConfigurationPropertySource> owners = new HashMap<>();
    /** How each name was written in the weakest source, which is the likeliest to be a file. */
    private final Map<String, String> spellings = new HashMap<>();

    PropertyCollector(Environment environment, Problems problems) {
        this.environment = environment;
        this.problems = problems;
    }

    Map<String, Object> collect() {
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            if (source instanceof IterableConfigurationPropertySource names) {
                names.stream().filter(WEIR::isAncestorOf).forEach(name -> gather(source, name));
            }
        }
        Map<String, Object> values = new LinkedHashMap<>();
        for (Found property : found) {
            String name = spell(property.shape());
            Object value = problems.attempt(name, () -> convert(property));
            if (value != null) {
                values.putIfAbsent(name, value);
            }
        }
        return values;
    }

    private void gather(ConfigurationPropertySource source, ConfigurationPropertyName name) {
        boolean variable = source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
        List<String> elements = IntStream.range(1, name.getNumberOfElements())
                .mapToObj(i -> name.getElement(i, Form.ORIGINAL))
                .toList();
        PropertyShape shape = PropertyShape.ROOT.follow(elements, variable);
        ConfigurationProperty property = source.getConfigurationProperty(name);
        if (shape == null) {
            // Kubernetes sets WEIR_SERVICE_HOST, WEIR_REDIS_PORT and the like for services that are named so.
            if (!variable || List.of("limits", "caches", "defaults").contains(elements.get(0))) {
                reportUnknown(name + (variable ? " (from an environment variable)" : ""), elements);
            }
        } else if (property != null && claim(source, shape)) {
            found.add(new Found(shape, String.valueOf(property.getValue())));
        }
    }

    private void reportUnknown(String name, List<String> elements) {
        List<String> fields = PropertyShape.ROOT.nearest(elements).fields();
        problems.add(
                name,
                "is not a property of Weir. "
                        + (fields.isEmpty() ? "Check the indentation" : "Use one of " + String.join(", ", fields)));
    }

    /** Returns whether this source is the strongest that sets the property. */
    private boolean claim(ConfigurationPropertySource source, PropertyShape shape) {
        StringBuilder path = new StringBuilder();
        for (Step step : shape.steps()) {
            if (step.kind() != Kind.INDEX) {
                path.append('.').append(Names.canonical(step.text()));
            }
            if (step.kind() == Kind.MAP_KEY) {
                String invalid = Names.whyInvalid(step.text());
                if (invalid != null) {
                    problems.add("weir" + path.substring(0, path.lastIndexOf(".")), invalid);
                    return false;
                }
                spellings.put(path.toString(), step.text());
            }
        }
        return owners.computeIfAbsent(path.toString(), p -> source).equals(source);
    }

    private String spell(PropertyShape shape) {
        StringBuilder path = new StringBuilder();
        StringBuilder name = new StringBuilder("weir");
        for (Step step : shape.steps()) {
            path.append('.').append(Names.canonical(step.text()));
            String text = spellings.getOrDefault(path.toString(), step.text());
            boolean plain = step.kind() != Kind.INDEX && text.matches("[A-Za-z0-9-]+");
            name.append(plain ? "." + text : "[" + text + "]");
        }
        return name.toString();
    }

    private @Nullable Object convert(Found property) {
        String text = environment.resolveRequiredPlaceholders(property.text()).strip();
        Class<?> type =
                ClassUtils.resolvePrimitiveIfNecessary(property.shape().type().toClass());
        if (property.shape().isGroup() || (type == List.class && text.isEmpty())) {
            if (text.isEmpty() || text.equals("{}")) {
                return null;
            }
            List<String> fields = property.shape().fields();
            throw new IllegalArgumentException("takes no value of its own. Nest its settings under it"
                    + (fields.isEmpty() ? "" : ", such as '" + fields.get(0) + ": " + text + "'"));
        }
        if (text.isEmpty()) {
            throw new IllegalArgumentException("is blank. Give it a value, or remove it."
                    + " In YAML, # starts a comment, so put an expression in quotes: \"#user\"");
        }
        if (type == Duration.class) {
            return Durations.parse(text);
        }
        try {
            return type.isEnum() || type == Boolean.class || Number.class.isAssignableFrom(type)
                    ? ApplicationConversionService.getSharedInstance().convert(text, type)
                    : text;
        } catch (ConversionException ex) {
            throw new IllegalArgumentException("'" + text + "' is not " + expected(type), ex);
        }
    }

    private static String expected(Class<?> type) {
        if (type.isEnum()) {
            return "one of "
                    + Arrays.stream(type.getEnumConstants())
                            .map(constant -> Names.kebab(constant.toString()))
                            .toList();
        }
        if (type == Boolean.class) {
            return "true or false";
        }
        return type == Double.class ? "a number" : "a whole number";
    }
}
