package dev.weir.internal.key;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.springframework.aop.SpringProxy;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.objenesis.SpringObjenesis;
import org.springframework.util.ReflectionUtils;

/** Finds the fields by which an instance of a class with its own {@code equals} is a key. */
final class KeyFields {
    private static final List<String> ENTITY_ANNOTATIONS =
            List.of("jakarta.persistence.Entity", "jakarta.persistence.MappedSuperclass");
    private static final SpringObjenesis OBJENESIS = new SpringObjenesis();
    private static final ClassValue<Optional<List<Field>>> BY_CLASS = new ClassValue<>() {
        @Override
        protected Optional<List<Field>> computeValue(Class<?> type) {
            return find(type);
        }
    };

    private KeyFields() {}

    static boolean isUsable(Class<?> type) {
        return BY_CLASS.get(type).isPresent();
    }

    /** Returns the fields that tell this value from others, by name. Its class must be usable. */
    static List<Field> of(Object value) {
        List<Field> all = BY_CLASS.get(value.getClass()).orElseThrow();
        return all.stream().filter(field -> !isDerived(field, value, all)).toList();
    }

    /** An entity's fields change with its state and may be lazy, so they do not identify it. */
    private static Optional<List<Field>> find(Class<?> type) {
        MergedAnnotations annotations = MergedAnnotations.from(type, MergedAnnotations.SearchStrategy.SUPERCLASS);
        if (!Equality.isOwn(type)
                || type.isInterface()
                || Proxy.isProxyClass(type)
                || SpringProxy.class.isAssignableFrom(type)
                || ENTITY_ANNOTATIONS.stream().anyMatch(annotations::isPresent)) {
            return Optional.empty();
        }
        List<Field> fields = new ArrayList<>();
        ReflectionUtils.doWithFields(type, fields::add, field -> !Modifier.isStatic(field.getModifiers()));
        fields.sort(Comparator.comparing(Field::getName));
        return fields.stream().allMatch(Field::trySetAccessible) ? Optional.of(fields) : Optional.empty();
    }

    /**
     * A cached hash code or a lazily made text would give equal values different keys. Yet some keys compare transient
     * fields, so such a field is left out only if a copy without it is still equal.
     */
    private static boolean isDerived(Field field, Object value, List<Field> all) {
        boolean namedAsHash = field.getName().matches("(?i)_*(cached)?hash(code)?");
        if (!namedAsHash && !Modifier.isTransient(field.getModifiers())) {
            return false;
        }
        if (ReflectionUtils.getField(field, value) == null) {
            return true;
        }
        if (field.getType() == int.class
                && Equality.isCachedHash(field, value)
                && Modifier.isTransient(field.getModifiers())) {
            return true;
        }
        Object without = OBJENESIS.newInstance(value.getClass());
        all.stream()
                .filter(other -> !other.equals(field))
                .forEach(other -> ReflectionUtils.setField(other, without, ReflectionUtils.getField(other, value)));
        try {
            return value.equals(without);
        } catch (RuntimeException needsTheField) {
            return false;
        }
    }
}
