package dev.weir.autoconfigure.internal.settings;

import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.core.ResolvableType;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * Gives each {@code weir} property one spelling, and notes those that Weir does not have. Boot's binder alone would
 * pass over them, and would make two limits of {@code login-ip} and {@code WEIR_LIMITS_LOGIN_IP_RATE}.
 */
final class PropertyNames {

    private static final ConfigurationPropertyName WEIR = ConfigurationPropertyName.of("weir");
    private static final Path ROOT = new Path(List.of(), ResolvableType.forClass(WeirProperties.class));

    /** The fields, names and indexes that lead to a place in {@link WeirProperties}, and the type there. */
    private record Path(List<String> steps, ResolvableType type) {

        /** With {@code splitWords}, a step may span elements, as in {@code WEIR_LIMITS_LOGIN_IP_MAX_WAIT}. */
        @Nullable
        Path follow(List<String> elements, boolean splitWords) {
            if (elements.isEmpty()) {
                return splitWords && isGroup() ? null : this;
            }
            for (int words = 1; words <= (splitWords ? elements.size() : 1); words++) {
                Path child = child(String.join("-", elements.subList(0, words)));
                Path end = child == null ? null : child.follow(elements.subList(words, elements.size()), splitWords);
                if (end != null) {
                    return end;
                }
            }
            return null;
        }

        Path nearest(List<String> elements) {
            Path child = elements.isEmpty() ? null : child(elements.get(0));
            return child == null ? this : child.nearest(elements.subList(1, elements.size()));
        }

        boolean isGroup() {
            return type.toClass().isRecord() || type.toClass() == Map.class;
        }

        Map<String, ResolvableType> fields() {
            Map<String, ResolvableType> fields = new LinkedHashMap<>();
            for (RecordComponent field :
                    Objects.requireNonNullElse(type.toClass().getRecordComponents(), new RecordComponent[0])) {
                fields.put(Names.kebab(field.getName()), ResolvableType.forType(field.getGenericType()));
            }
            return fields;
        }

        private @Nullable Path child(String element) {
            if (type.toClass() == Map.class || (type.toClass() == List.class && element.matches("\\d+"))) {
                return then(element, type.getGeneric(type.getGenerics().length - 1));
            }
            return fields().entrySet().stream()
                    .filter(field -> Names.canonical(field.getKey()).equals(Names.canonical(element)))
                    .map(field -> then(field.getKey(), field.getValue()))
                    .findFirst()
                    .orElse(null);
        }

        private Path then(String step, ResolvableType next) {
            return new Path(Stream.concat(steps.stream(), Stream.of(step)).toList(), next);
        }

        /** Names the first steps in a way that no spelling changes. */
        List<String> id(int length) {
            return steps.stream().limit(length).map(Names::ofProperty).toList();
        }
    }

    private final Environment environment;
    private final Problems problems;

    /** How each step was written in the weakest source, which is the likeliest to be a file. */
    private final Map<List<String>, String> spellings = new HashMap<>();

    PropertyNames(Environment environment, Problems problems) {
        this.environment = environment;
        this.problems = problems;
    }

    /** Returns the sources in their order, with only Weir's properties in them. */
    List<ConfigurationPropertySource> respell() {
        List<Map<Path, Object>> found = new ArrayList<>();
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            if (source instanceof IterableConfigurationPropertySource names) {
                Map<Path, Object> values = new LinkedHashMap<>();
                names.stream().filter(WEIR::isAncestorOf).forEach(name -> read(source, name, values));
                found.add(values);
            }
        }
        return found.stream().map(this::toSource).toList();
    }

    private void read(ConfigurationPropertySource source, ConfigurationPropertyName name, Map<Path, Object> values) {
        boolean variable = source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
        List<String> elements = IntStream.range(1, name.getNumberOfElements())
                .mapToObj(i -> name.getElement(i, Form.ORIGINAL))
                .toList();
        Path path = ROOT.follow(elements, variable);
        ConfigurationProperty property = source.getConfigurationProperty(name);
        if (path == null) {
            // Kubernetes sets WEIR_SERVICE_HOST, WEIR_REDIS_PORT and the like for services that are named so.
            if (!variable || List.of("limits", "caches", "defaults").contains(elements.get(0))) {
                Set<String> fields = ROOT.nearest(elements).fields().keySet();
                String fix = fields.isEmpty() ? "Check the indentation" : "Use one of " + String.join(", ", fields);
                problems.add(
                        name + (variable ? " (from an environment variable)" : ""),
                        "is not a property of Weir. " + fix);
            }
        } else if (property != null && noteSpellings(path)) {
            String text = String.valueOf(property.getValue());
            if (!path.isGroup()) {
                values.putIfAbsent(path, text);
            } else if (!environment.resolvePlaceholders(text).strip().matches("|\\{}")) {
                String example = path.fields().keySet().stream()
                        .findFirst()
                        .map(field -> ", such as '" + field + ": " + text.strip() + "'")
                        .orElse("");
                problems.add(name, "takes no value of its own. Nest its settings under it" + example);
            }
        }
    }

    /** Returns false, having noted why, if a name on the path is not valid. */
    private boolean noteSpellings(Path path) {
        for (int i = 0; i < path.steps().size(); i++) {
            String invalid = Names.whyInvalid(path.steps().get(i));
            // The name of a Spring cache is any text.
            if (invalid != null && !(i == 1 && path.steps().get(0).equals("caches"))) {
                problems.add("weir." + String.join(".", path.id(i)), invalid);
                return false;
            }
            spellings.put(path.id(i + 1), path.steps().get(i));
        }
        return true;
    }

    private ConfigurationPropertySource toSource(Map<Path, Object> values) {
        Map<String, Object> respelled = new LinkedHashMap<>();
        values.forEach((path, value) -> {
            StringBuilder name = new StringBuilder("weir");
            for (int length = 1; length <= path.steps().size(); length++) {
                String step = String.valueOf(spellings.get(path.id(length)));
                name.append(step.matches("(?!\\d+$)[A-Za-z0-9-]+") ? "." + step : "[" + step + "]");
            }
            respelled.putIfAbsent(name.toString(), value);
        });
        return new MapConfigurationPropertySource(respelled);
    }
}
