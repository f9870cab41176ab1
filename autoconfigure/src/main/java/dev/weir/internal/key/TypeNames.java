package dev.weir.internal.key;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The names of types in keys, which have no package. It notices when two types have one name. */
final class TypeNames {

    private static final ClassValue<String> NAMES = new ClassValue<>() {
        @Override
        protected String computeValue(Class<?> type) {
            Class<?> outer = type.getEnclosingClass();
            return (outer == null ? "" : get(outer) + ".") + type.getSimpleName();
        }
    };

    private static final String SEVERAL = "";

    /** The full name of each type that has been met. There are as many as the application has key types. */
    private final Map<String, String> met = new ConcurrentHashMap<>();

    private final Set<Class<?>> types = ConcurrentHashMap.newKeySet();

    static String of(Class<?> type) {
        return NAMES.get(type);
    }

    /** Returns those that have been met. */
    Stream<Class<?>> types() {
        return types.stream();
    }

    void meet(Class<?> type) {
        types.add(type);
        met.merge(of(type), type.getName(), (known, other) -> known.equals(other) ? known : SEVERAL);
    }

    boolean isAmbiguous(Class<?> type) {
        if (!type.getName().equals(met.get(of(type)))) {
            meet(type);
        }
        return SEVERAL.equals(met.get(of(type)));
    }
}
