package dev.weir.cache.internal.codec.type;

import java.lang.annotation.Annotation;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;

/** Finds the subclasses that a type itself lists, by being sealed or with {@code @JsonSubTypes}. */
public final class Subclasses {
    /** By name, as an application on Boot 3.5 may have no Jackson annotations. */
    private static final String JSON_SUB_TYPES = "com.fasterxml.jackson.annotation.JsonSubTypes";

    private Subclasses() {}

    /** Returns the concrete classes, by name, or an empty list for a type that lists none. */
    public static List<Class<?>> listedBy(Class<?> type) {
        Set<Class<?>> found = new TreeSet<>(Comparator.comparing(Class::getName));
        if (!direct(type).isEmpty()) {
            collect(type, found);
        }
        return List.copyOf(found);
    }

    private static void collect(Class<?> type, Set<Class<?>> found) {
        List<Class<?>> direct = direct(type);
        if (direct.isEmpty() || !Modifier.isAbstract(type.getModifiers())) {
            found.add(type);
        }
        direct.forEach(subclass -> collect(subclass, found));
    }

    private static List<Class<?>> direct(Class<?> type) {
        if (type.isSealed() && !type.isEnum()) {
            return List.of(type.getPermittedSubclasses());
        }
        MergedAnnotation<?> listed = MergedAnnotations.from(type).get(JSON_SUB_TYPES);
        return listed.isPresent()
                ? Arrays.stream(listed.getAnnotationArray("value", Annotation.class))
                        .<Class<?>>map(subtype -> subtype.getClass("value"))
                        .filter(subclass -> subclass != type && type.isAssignableFrom(subclass))
                        .toList()
                : List.of();
    }
}
