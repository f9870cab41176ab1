package dev.weir.cache.internal.codec.node;

import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.type.Fields;
import dev.weir.internal.key.Equality;
import java.io.Externalizable;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.util.ReflectionUtils;

/** What Java serialization keeps of one class, and what it would lose. */
final class SerialClass {
    private static final Pattern JSON_TREE =
            Pattern.compile("(tools|com\\.fasterxml)\\.jackson\\.databind\\.node\\.\\w+");

    private final Class<?> type;
    private final boolean hasWriteReplace;

    /** The fields of superclasses that are not {@code Serializable}, which serialization leaves out. */
    final List<Field> skipped;

    /** The transient fields, where the class has no method that could restore them. */
    private final List<Field> lostTransients;

    SerialClass(Class<?> type) {
        this.type = type;
        this.hasWriteReplace = ReflectionUtils.findMethod(type, "writeReplace") != null;
        List<Field> open = hasWriteReplace
                ? List.of()
                : Fields.of(type).stream().filter(TrustedClasses::isOpen).toList();
        this.skipped = open.stream()
                .filter(field -> !Modifier.isTransient(field.getModifiers())
                        && !Serializable.class.isAssignableFrom(field.getDeclaringClass()))
                .toList();
        boolean restores = Stream.<Class<?>>iterate(type, above -> !TrustedClasses.isJdk(above), Class::getSuperclass)
                .flatMap(own -> Stream.of(own.getDeclaredMethods()))
                .anyMatch(method -> method.getName().matches("read(Object|External|Resolve)"));
        this.lostTransients = open.stream()
                .filter(field -> !restores
                        && Modifier.isTransient(field.getModifiers())
                        && !Collection.class.isAssignableFrom(field.getType())
                        && !Map.class.isAssignableFrom(field.getType()))
                .toList();
    }

    static boolean isJsonTree(Class<?> type) {
        return JSON_TREE.matcher(type.getName()).matches();
    }

    /** Whether a {@code Serializable} class has a say in how it is written or read. */
    static boolean hasOwnForm(Class<?> type) {
        return Externalizable.class.isAssignableFrom(type)
                || ReflectionUtils.findMethod(type, "writeObject", ObjectOutputStream.class) != null
                || ReflectionUtils.findMethod(type, "readObject", ObjectInputStream.class) != null
                || ReflectionUtils.findMethod(type, "writeReplace") != null
                || ReflectionUtils.findMethod(type, "readResolve") != null;
    }

    /**
     * Throws {@link UnfitException} if serialization has lost anything. A container is compared by its size: its
     * members are parts, which are checked by themselves and may have no {@code equals}.
     */
    void verify(Object original, Object built, boolean hasParts, BooleanSupplier sameBytes) {
        ContainerNode.requireMembersFound(built);
        lostTransients.forEach(field -> Fields.requireSameTransient(field, original, built));
        boolean same;
        if (ContainerNode.sizeOf(original) >= 0) {
            same = ContainerNode.sizeOf(original) == ContainerNode.sizeOf(built)
                    && jsonTreesIn(original).equals(jsonTreesIn(built));
        } else if (!type.isInstance(built)) {
            // Without writeReplace, the original was itself the serial stand-in of a part.
            same = !hasWriteReplace || !Equality.isOwn(type) || original.equals(built);
        } else if (!hasParts && Equality.isOwn(type)) {
            same = original.equals(built);
        } else {
            same = sameBytes.getAsBoolean() || original.equals(built);
        }
        if (!same) {
            throw new UnfitException("is a " + type.getName() + " that differs after Java serialization");
        }
    }

    /**
     * A JSON tree replaces itself by its text before it can become a part, and so may lose the types of its numbers.
     */
    private static Set<?> jsonTreesIn(Object container) {
        return membersOf(container).stream()
                .filter(member -> member != null && isJsonTree(member.getClass()))
                .collect(Collectors.toSet());
    }

    static Collection<?> membersOf(Object owner) {
        return owner instanceof Map<?, ?> map ? map.values() : owner instanceof Collection<?> items ? items : List.of();
    }
}
