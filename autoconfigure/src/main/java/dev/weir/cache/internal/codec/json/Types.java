package dev.weir.cache.internal.codec.json;

import java.util.Arrays;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** Reflection on declared types. */
final class Types {

    /** Ends the expansion of {@code T extends Node<T>} and the like. */
    private static final int MAX_NESTING = 10;

    private Types() {}

    /** The same type with variables and wildcards replaced by their bounds, and a primitive by its wrapper. */
    static ResolvableType plain(ResolvableType type) {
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
}
