package dev.weir.cache.internal.codec;

import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Parameter;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ReflectionUtils;

/** Reads from a class's annotations which of its fields JSON does not show. */
final class JsonVisibility {

    private static final String JACKSON = "com.fasterxml.jackson.annotation.";

    /**
     * @param names what JSON may call it
     * @param hiddenInside the properties of its value that this field hides
     */
    record Member(Field field, Set<String> names, boolean hidden, List<String> hiddenInside) {}

    private static final ClassValue<List<Member>> MEMBERS = new ClassValue<>() {
        @Override
        protected List<Member> computeValue(Class<?> type) {
            List<Member> members = new ArrayList<>();
            ReflectionUtils.doWithFields(
                    type,
                    field -> members.add(memberOf(type, field)),
                    field -> !Modifier.isStatic(field.getModifiers())
                            && !field.getType().isPrimitive()
                            && field.trySetAccessible());
            return List.copyOf(members);
        }
    };

    private JsonVisibility() {}

    static List<Member> of(Class<?> type) {
        return MEMBERS.get(type);
    }

    /** An annotation may stand on the field, on its accessors, on its constructor parameter or on either class. */
    private static Member memberOf(Class<?> owner, Field field) {
        String name = plain(field.getName());
        List<Method> methods = List.of(ReflectionUtils.getAllDeclaredMethods(owner));
        List<Method> accessors =
                methods.stream().filter(method -> isAccessor(method, name)).toList();
        Stream<AnnotatedElement> parameters = Stream.of(
                        field.getDeclaringClass().getDeclaredConstructors())
                .flatMap(constructor -> Stream.<AnnotatedElement>of(constructor.getParameters()))
                .filter(parameter -> ((Parameter) parameter).getName().equals(field.getName()));
        List<MergedAnnotation<?>> own = Stream.of(Stream.<AnnotatedElement>of(field), accessors.stream(), parameters)
                .flatMap(places -> places.flatMap(JsonVisibility::annotationsOn))
                .toList();
        Set<String> names = new HashSet<>(Set.of(name));
        own.stream()
                .filter(annotation -> is(annotation, JACKSON + "JsonProperty"))
                .forEach(annotation -> names.add(plain(annotation.getString("value"))));
        boolean hidden = own.stream().anyMatch(JsonVisibility::hides)
                || annotationsOn(field.getType()).anyMatch(annotation -> is(annotation, JACKSON + "JsonIgnoreType"))
                || annotationsOn(owner)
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
        return annotationsOn(getter).anyMatch(JsonVisibility::hides)
                && Stream.<Class<?>>iterate(owner, Objects::nonNull, Class::getSuperclass)
                        .flatMap(type -> Stream.of(type.getDeclaredFields()))
                        .noneMatch(field -> isAccessor(getter, plain(field.getName())));
    }

    private static List<String> namesIn(MergedAnnotation<?> annotation) {
        return Stream.of(annotation.getStringArray("value"))
                .map(JsonVisibility::plain)
                .toList();
    }

    private static Stream<MergedAnnotation<?>> annotationsOn(AnnotatedElement place) {
        return MergedAnnotations.from(place, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY).stream()
                .map(annotation -> annotation);
    }

    /** Knows Jackson, JSON-B, Fastjson and Gson. */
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
