package dev.weir.internal.key;

import dev.weir.internal.kotlin.KotlinClasses;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.aop.SpringProxy;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.objenesis.SpringObjenesis;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds the fields by which an instance of a class with its own {@code equals} is a key. */
final class KeyFields {
    private static final List<String> ENTITY_ANNOTATIONS =
            List.of("jakarta.persistence.Entity", "jakarta.persistence.MappedSuperclass");
    private static final SpringObjenesis OBJENESIS = new SpringObjenesis();
    private static final ClassValue<Optional<List<Field>>> COMPARED = new ClassValue<>() {
        @Override
        protected Optional<List<Field>> computeValue(Class<?> type) {
            return find(type);
        }
    };
    private static final ClassValue<List<Field>> ADDED = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            return findAdded(type);
        }
    };

    private KeyFields() {}

    static boolean isUsable(Class<?> type) {
        return COMPARED.get(type).isPresent();
    }

    /**
     * Returns the fields that tell this value from others, by name. Its class must be usable. Equal values must get one key,
     * or an eviction would miss, so a field is left out if a copy without it is still equal.
     */
    static List<Field> of(Object value) {
        List<Field> all = COMPARED.get(value.getClass()).orElseThrow();
        Object copy = OBJENESIS.newInstance(value.getClass());
        all.forEach(field -> ReflectionUtils.setField(field, copy, ReflectionUtils.getField(field, value)));
        List<Field> needed = new ArrayList<>();
        for (Field field : all) {
            if (isOwnHashCode(field, value)) {
                continue;
            }
            ReflectionUtils.setField(
                    field,
                    copy,
                    field.getType().isPrimitive() ? Array.get(Array.newInstance(field.getType(), 1), 0) : null);
            if (!areEqual(value, copy)) {
                ReflectionUtils.setField(field, copy, ReflectionUtils.getField(field, value));
                needed.add(field);
            }
        }
        return needed;
    }

    /** Returns the fields that an application's subclass of a map, collection or page request adds, with an {@code equals}. */
    static List<Field> addedBy(Class<?> type) {
        return ADDED.get(type);
    }

    /** An entity's fields change with its state and may be lazy, so they do not identify it. */
    private static Optional<List<Field>> find(Class<?> type) {
        if (KotlinClasses.isObject(type)) {
            return Optional.of(List.of());
        }
        MergedAnnotations annotations = MergedAnnotations.from(type, MergedAnnotations.SearchStrategy.SUPERCLASS);
        if (!Equality.isOwn(type)
                || type.isInterface()
                || Proxy.isProxyClass(type)
                || SpringProxy.class.isAssignableFrom(type)
                || ENTITY_ANNOTATIONS.stream().anyMatch(annotations::isPresent)) {
            return Optional.empty();
        }
        List<Field> fields = fieldsOf(type).toList();
        return fields.stream().allMatch(Field::trySetAccessible) ? Optional.of(fields) : Optional.empty();
    }

    private static List<Field> findAdded(Class<?> type) {
        Class<?> base = type;
        while (!isFramework(base)) {
            base = base.getSuperclass();
        }
        if (base == Object.class
                || Modifier.isAbstract(base.getModifiers())
                || isFramework(
                        ClassUtils.getMethod(type, "equals", Object.class).getDeclaringClass())) {
            return List.of();
        }
        return fieldsOf(type)
                .filter(field -> !isFramework(field.getDeclaringClass())
                        && !field.isSynthetic()
                        && !Modifier.isTransient(field.getModifiers())
                        && field.trySetAccessible())
                .toList();
    }

    private static boolean isFramework(Class<?> type) {
        return type.getName().startsWith("java.") || type.getName().startsWith("org.springframework.");
    }

    private static Stream<Field> fieldsOf(Class<?> type) {
        List<Field> fields = new ArrayList<>();
        ReflectionUtils.doWithFields(type, fields::add, field -> !Modifier.isStatic(field.getModifiers()));
        return fields.stream().sorted(Comparator.comparing(Field::getName));
    }

    /** Some classes compare it first, and it may differ from node to node. A plain {@code hash} may be data. */
    private static boolean isOwnHashCode(Field field, Object value) {
        return (Modifier.isTransient(field.getModifiers()) || !field.getName().equals("hash"))
                && Equality.isCachedHash(field, value);
    }

    private static boolean areEqual(Object value, Object copy) {
        try {
            return value.equals(copy);
        } catch (RuntimeException needsTheField) {
            return false;
        }
    }
}
