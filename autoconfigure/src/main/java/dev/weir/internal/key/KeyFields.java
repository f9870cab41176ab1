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
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.aop.SpringProxy;
import org.springframework.beans.BeanUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.data.domain.Pageable;
import org.springframework.objenesis.SpringObjenesis;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds the fields by which an instance of a class with its own {@code equals} is a key. */
final class KeyFields {
    /** @param details fields that may differ between equal keys, so that only a detailed writer has them */
    record Chosen(List<Field> always, List<Field> details) {

        List<Field> all() {
            return Stream.concat(always.stream(), details.stream()).toList();
        }
    }

    private static final Pattern HASH_CODE_NAME = Pattern.compile("(?i).*(hashcode|cachedhash).*");

    private static final List<String> ENTITY_ANNOTATIONS =
            List.of("jakarta.persistence.Entity", "jakarta.persistence.MappedSuperclass");
    private static final SpringObjenesis OBJENESIS = new SpringObjenesis();
    private static final ClassValue<Optional<List<Field>>> COMPARED = new ClassValue<>() {
        @Override
        protected Optional<List<Field>> computeValue(Class<?> type) {
            return find(type);
        }
    };
    private static final ClassValue<Chosen> ADDED = new ClassValue<>() {
        @Override
        protected Chosen computeValue(Class<?> type) {
            return findAdded(type);
        }
    };

    private KeyFields() {}

    static boolean isUsable(Class<?> type) {
        return COMPARED.get(type).isPresent();
    }

    /**
     * Returns the fields that tell this value from others, by name. Its class must be usable. Equal values must get one
     * key, or an eviction would miss, so a field is left out if a copy without it is still equal.
     */
    static Chosen of(Object value) {
        List<Field> all = COMPARED.get(value.getClass()).orElseThrow();
        Object copy = OBJENESIS.newInstance(value.getClass());
        all.forEach(field -> ReflectionUtils.setField(field, copy, ReflectionUtils.getField(field, value)));
        List<Field> needed = new ArrayList<>();
        List<Field> hashCodes = new ArrayList<>();
        for (Field field : all) {
            boolean isHashCode = isOwnHashCode(field, value);
            ReflectionUtils.setField(
                    field,
                    copy,
                    field.getType().isPrimitive() ? Array.get(Array.newInstance(field.getType(), 1), 0) : null);
            if (!areEqual(value, copy)) {
                ReflectionUtils.setField(field, copy, ReflectionUtils.getField(field, value));
                (isHashCode ? hashCodes : needed).add(field);
            }
        }
        return new Chosen(needed, hashCodes);
    }

    /** Returns the fields that an application's own map, collection, page request or sort has beside its contents. */
    static Chosen addedBy(Class<?> type) {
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

    private static Chosen findAdded(Class<?> type) {
        Class<?> base = type;
        while (!isFramework(base)) {
            base = base.getSuperclass();
        }
        List<Field> own = openFieldsOf(type).toList();
        // A container that is built from nothing keeps its contents in fields, as Guava's do.
        boolean addsToEquals = base != Object.class
                && !Modifier.isAbstract(base.getModifiers())
                && !isFramework(
                        ClassUtils.getMethod(type, "equals", Object.class).getDeclaringClass());
        return addsToEquals || Pageable.class.isAssignableFrom(type)
                ? new Chosen(own, List.of())
                : new Chosen(
                        List.of(),
                        own.stream()
                                .filter(field -> BeanUtils.isSimpleValueType(field.getType()))
                                .toList());
    }

    /** Returns the fields that the application's own classes give an instance. */
    static Stream<Field> openFieldsOf(Class<?> type) {
        return fieldsOf(type)
                .filter(field -> !type.isHidden()
                        && !isFramework(field.getDeclaringClass())
                        && !field.isSynthetic()
                        && !Modifier.isTransient(field.getModifiers())
                        && field.trySetAccessible());
    }

    private static boolean isFramework(Class<?> type) {
        return type.getName().startsWith("java.") || type.getName().startsWith("org.springframework.");
    }

    private static Stream<Field> fieldsOf(Class<?> type) {
        List<Field> fields = new ArrayList<>();
        ReflectionUtils.doWithFields(type, fields::add, field -> !Modifier.isStatic(field.getModifiers()));
        return fields.stream().sorted(Comparator.comparing(Field::getName));
    }

    /**
     * Whether a field only remembers the hash code. Some classes compare that in {@code equals}, but it may differ from
     * node to node. A field called {@code hash} or {@code geohash} is data.
     */
    private static boolean isOwnHashCode(Field field, Object value) {
        return Equality.isCachedHash(field, value)
                && (Modifier.isTransient(field.getModifiers())
                        || HASH_CODE_NAME.matcher(field.getName()).matches());
    }

    private static boolean areEqual(Object value, Object copy) {
        try {
            return value.equals(copy);
        } catch (RuntimeException needsTheField) {
            return false;
        }
    }
}
