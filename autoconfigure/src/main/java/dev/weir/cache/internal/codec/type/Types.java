package dev.weir.cache.internal.codec.type;

import java.lang.annotation.Annotation;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;

/** Reflection on declared types. */
public final class Types {

    /** Ends the expansion of {@code T extends Node<T>} and the like. */
    private static final int MAX_NESTING = 10;

    /** By name, as an application on Boot 3.5 may have no Jackson annotations. */
    private static final String JSON_SUB_TYPES = "com.fasterxml.jackson.annotation.JsonSubTypes";

    private Types() {}

    /** The same type with variables and wildcards replaced by their bounds, and a primitive by its wrapper. */
    public static ResolvableType plain(ResolvableType type) {
        Class<?> raw = type.toClass();
        return raw.isPrimitive()
                ? ResolvableType.forClass(ClassUtils.resolvePrimitiveIfNecessary(raw))
                : plain(type, 0);
    }

    private static ResolvableType plain(ResolvableType type, int depth) {
        Class<?> raw = depth < MAX_NESTING ? type.toClass() : Object.class;
        if (raw.isArray()) {
            return ResolvableType.forArrayComponent(plain(type.getComponentType(), depth + 1));
        }
        ResolvableType[] generics = new ResolvableType[raw.getTypeParameters().length];
        Arrays.setAll(generics, i -> plain(type.getGeneric(i), depth + 1));
        return generics.length == 0 ? ResolvableType.forClass(raw) : ResolvableType.forClassWithGenerics(raw, generics);
    }

    /** A subclass with the type arguments that its supertype implies: {@code Ok<String>} for {@code Result<String>}. */
    static ResolvableType specialise(ResolvableType base, Class<?> subclass) {
        ResolvableType[] arguments =
                ResolvableType.forClass(subclass).getGenerics().clone();
        for (int position = 0; position < base.toClass().getTypeParameters().length; position++) {
            for (int variable = 0; variable < arguments.length; variable++) {
                if (reaches(subclass, variable, base.toClass(), position)) {
                    arguments[variable] = base.getGeneric(position);
                }
            }
        }
        return arguments.length == 0
                ? ResolvableType.forClass(subclass)
                : plain(ResolvableType.forClassWithGenerics(subclass, arguments));
    }

    /**
     * A variable may have another name in each supertype, so this puts a marker class in and sees where it comes out.
     */
    private static boolean reaches(Class<?> subclass, int variable, Class<?> base, int position) {
        Class<?>[] probe = new Class<?>[subclass.getTypeParameters().length];
        Arrays.setAll(probe, v -> v == variable ? Types.class : Object.class);
        return ResolvableType.forClassWithGenerics(subclass, probe).as(base).resolveGeneric(position) == Types.class;
    }

    /** Returns the concrete classes that a type lists, by being sealed or with {@code @JsonSubTypes}, by name. */
    public static List<Class<?>> subclassesListedBy(Class<?> type) {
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
