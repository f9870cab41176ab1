package dev.weir.cache.internal.codec;

import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.security.Key;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/** Finds text or bytes that a value hides from JSON, such as a password under {@code @JsonIgnore}. */
public final class HiddenFields {

    private static final String JACKSON = "com.fasterxml.jackson.annotation.";

    /** @param hiddenInside the properties of its value that this field hides */
    private record Member(Field field, boolean hidden, List<String> hiddenInside) {}

    /** A null place is one that JSON shows. */
    private record Found(Object value, @Nullable Field place, List<String> hiddenInside) {}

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

    private static final int MOST_OBJECTS = 1_000_000;

    private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());

    /** What is shown comes first, so a hidden reference back to it hides nothing. */
    private final Deque<Found> unvisited = new ArrayDeque<>();

    private HiddenFields() {}

    /** Returns the hidden field that leads to text or bytes, or null if there is none. */
    public static @Nullable Field withTextIn(@Nullable Object value) {
        HiddenFields search = new HiddenFields();
        search.add(value, null, List.of());
        for (Found next = search.unvisited.poll();
                next != null && search.seen.size() < MOST_OBJECTS;
                next = search.unvisited.poll()) {
            if (isText(next.value())) {
                return next.place();
            }
            if (search.seen.add(next.value())) {
                search.visit(next);
            }
        }
        return null;
    }

    private void add(@Nullable Object value, @Nullable Field place, List<String> hiddenInside) {
        if (value == null || value instanceof Number || value instanceof Enum<?> || value instanceof Boolean) {
            return;
        }
        if (place != null) {
            unvisited.addLast(new Found(value, place, hiddenInside));
        } else if (!isText(value)) {
            unvisited.addFirst(new Found(value, null, hiddenInside));
        }
    }

    private void visit(Found found) {
        Object value = found.value();
        Consumer<@Nullable Object> part = element -> add(element, found.place(), found.hiddenInside());
        for (Member member : MEMBERS.get(value.getClass())) {
            boolean hidden = member.hidden()
                    || found.hiddenInside().contains(member.field().getName());
            add(
                    ReflectionUtils.getField(member.field(), value),
                    found.place() == null && hidden ? member.field() : found.place(),
                    member.hiddenInside());
        }
        if (value instanceof Object[] elements) {
            Arrays.stream(elements).forEach(part);
        } else if (value instanceof Map<?, ?> map) {
            map.keySet().forEach(part);
            map.values().forEach(part);
        } else if (value instanceof Collection<?> items && items.size() <= MOST_OBJECTS) {
            items.forEach(part);
        } else if (value instanceof Optional<?> optional) {
            part.accept(optional.orElse(null));
        } else if (value instanceof Map.Entry<?, ?> entry) {
            part.accept(entry.getKey());
            part.accept(entry.getValue());
        }
    }

    private static boolean isText(Object value) {
        if (value instanceof byte[] || value instanceof char[]) {
            return Array.getLength(value) > 0;
        }
        return value instanceof CharSequence text ? !text.isEmpty() : value instanceof Key;
    }

    /** An annotation may stand on the field, on its accessors, on its constructor parameter or on either class. */
    private static Member memberOf(Class<?> owner, Field field) {
        String name = field.getName();
        String suffix = StringUtils.capitalize(name);
        List<AnnotatedElement> places = new ArrayList<>(List.of(field));
        ReflectionUtils.doWithMethods(
                owner,
                places::add,
                method -> Stream.of(name, "get" + suffix, "set" + suffix, "get" + suffix + "$annotations")
                        .anyMatch(method.getName()::equals));
        Stream.of(field.getDeclaringClass().getDeclaredConstructors())
                .flatMap(constructor -> Stream.of(constructor.getParameters()))
                .filter(parameter -> parameter.getName().equals(name))
                .forEach(places::add);
        List<MergedAnnotation<?>> own =
                places.stream().flatMap(HiddenFields::annotationsOn).toList();
        boolean hidden = own.stream().anyMatch(HiddenFields::hides)
                || annotationsOn(field.getType()).anyMatch(annotation -> is(annotation, JACKSON + "JsonIgnoreType"))
                || annotationsOn(owner)
                        .anyMatch(annotation -> ignoredBy(annotation).contains(name)
                                || (is(annotation, JACKSON + "JsonIncludeProperties")
                                        && !List.of(annotation.getStringArray("value"))
                                                .contains(name)));
        return new Member(
                field,
                hidden,
                own.stream()
                        .flatMap(annotation -> ignoredBy(annotation).stream())
                        .toList());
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
                ? List.of(annotation.getStringArray("value"))
                : List.of();
    }

    private static boolean is(MergedAnnotation<?> annotation, String name) {
        return annotation.getType().getName().equals(name);
    }
}
