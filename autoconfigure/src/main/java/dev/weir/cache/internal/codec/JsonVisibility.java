package dev.weir.cache.internal.codec;

import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ReflectionUtils;

/**
 * Reads from a class's annotations, and from those of its {@link MixIns}, which of its fields JSON does not show. It
 * knows:
 *
 * <ul>
 *   <li>Jackson's {@code @JsonIgnore}, {@code @JsonIgnoreProperties}, {@code @JsonIgnoreType},
 *       {@code @JsonIncludeProperties} and {@code WRITE_ONLY};
 *   <li>JSON-B's {@code @JsonbTransient};
 *   <li>{@code serialize = false} of Fastjson and Gson.
 * </ul>
 */
public final class JsonVisibility {

    private static final String JACKSON = "com.fasterxml.jackson.annotation.";

    /**
     * @param names what JSON may call it
     * @param hiddenInside the properties of its value that this field hides
     */
    record Member(Field field, Set<String> names, boolean hidden, List<String> hiddenInside) {}

    private final MixIns mixIns;
    private final Map<Class<?>, List<Member>> byClass = new ConcurrentHashMap<>();

    public JsonVisibility(MixIns mixIns) {
        this.mixIns = mixIns;
    }

    /** Asking for mix-ins may create beans, so it holds no lock of the map. */
    List<Member> of(Class<?> type) {
        List<Member> known = byClass.get(type);
        if (known != null) {
            return known;
        }
        List<Member> members = new ArrayList<>();
        ReflectionUtils.doWithFields(
                type,
                field -> members.add(memberOf(type, field)),
                field -> !Modifier.isStatic(field.getModifiers())
                        && !field.getType().isPrimitive()
                        && field.trySetAccessible());
        byClass.put(type, members);
        return members;
    }

    /** An annotation may stand on the field, on its accessors, on its constructor parameter or on either class. */
    private Member memberOf(Class<?> owner, Field field) {
        String name = plain(field.getName());
        List<Class<?>> owners = mixIns.with(owner);
        List<Method> methods = owners.stream()
                .flatMap(type -> Stream.of(ReflectionUtils.getAllDeclaredMethods(type)))
                .toList();
        List<Method> accessors =
                methods.stream().filter(method -> isAccessor(method, name)).toList();
        List<AnnotatedElement> places = new ArrayList<>(accessors);
        places.add(field);
        owners.stream()
                .map(type -> ReflectionUtils.findField(type, field.getName()))
                .filter(Objects::nonNull)
                .forEach(places::add);
        Stream.of(field.getDeclaringClass().getDeclaredConstructors())
                .flatMap(constructor -> Stream.of(constructor.getParameters()))
                .filter(parameter -> parameter.getName().equals(field.getName()))
                .forEach(places::add);
        List<MergedAnnotation<?>> own = annotationsOn(places).toList();
        Set<String> names = new HashSet<>(Set.of(name));
        own.stream()
                .filter(annotation -> is(annotation, JACKSON + "JsonProperty"))
                .forEach(annotation -> names.add(plain(annotation.getString("value"))));
        boolean hidden = own.stream().anyMatch(JsonVisibility::hides)
                || annotationsOn(mixIns.with(field.getType()))
                        .anyMatch(annotation -> is(annotation, JACKSON + "JsonIgnoreType"))
                || annotationsOn(owners)
                        .anyMatch(annotation -> ignoredBy(annotation).stream().anyMatch(names::contains)
                                || (is(annotation, JACKSON + "JsonIncludeProperties")
                                        && namesIn(annotation).stream().noneMatch(names::contains)))
                // A hidden getter of another name may be all that reads it.
                || (accessors.isEmpty()
                        && methods.stream()
                                .anyMatch(method ->
                                        method.getReturnType() == field.getType() && hidesNoField(method, owner)));
        return new Member(
                field,
                names,
                hidden,
                own.stream()
                        .flatMap(annotation -> ignoredBy(annotation).stream())
                        .toList());
    }

    /** A naming strategy may change the case and the separators. */
    private static String plain(String name) {
        return name.replaceAll("[_.-]", "").toLowerCase(Locale.ROOT);
    }

    /** Kotlin keeps a property's annotations on a method of their own. */
    private static boolean isAccessor(Method method, String property) {
        return plain(method.getName()).matches("(get|set)?" + Pattern.quote(property) + "(\\$annotations)?");
    }

    private static boolean hidesNoField(Method getter, Class<?> owner) {
        return annotationsOn(List.of(getter)).anyMatch(JsonVisibility::hides)
                && Stream.<Class<?>>iterate(owner, Objects::nonNull, Class::getSuperclass)
                        .flatMap(type -> Stream.of(type.getDeclaredFields()))
                        .noneMatch(field -> isAccessor(getter, plain(field.getName())));
    }

    private static List<String> namesIn(MergedAnnotation<?> annotation) {
        return Stream.of(annotation.getStringArray("value"))
                .map(JsonVisibility::plain)
                .toList();
    }

    private static Stream<MergedAnnotation<?>> annotationsOn(List<? extends AnnotatedElement> places) {
        return places.stream().flatMap(place -> MergedAnnotations.from(place, SearchStrategy.TYPE_HIERARCHY).stream());
    }

    private static boolean hides(MergedAnnotation<?> annotation) {
        return switch (annotation.getType().getSimpleName()) {
            case "JsonIgnore" -> !annotation.getValue("value").equals(Optional.of(false));
            case "JsonbTransient" -> true;
            case "JsonProperty" ->
                annotation.getValue("access").map(Object::toString).equals(Optional.of("WRITE_ONLY"));
            case "JSONField", "Expose" -> annotation.getValue("serialize").equals(Optional.of(false));
            default -> false;
        };
    }

    private static List<String> ignoredBy(MergedAnnotation<?> annotation) {
        return is(annotation, JACKSON + "JsonIgnoreProperties") && !annotation.getBoolean("allowGetters")
                ? namesIn(annotation)
                : List.of();
    }

    private static boolean is(MergedAnnotation<?> annotation, String name) {
        return annotation.getType().getName().equals(name);
    }
}
