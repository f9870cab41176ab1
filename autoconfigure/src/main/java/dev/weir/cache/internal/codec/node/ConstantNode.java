package dev.weir.cache.internal.codec.node;

import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.type.Constants;
import dev.weir.cache.internal.codec.type.Fields;
import dev.weir.internal.key.Equality;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/**
 * A {@code static final} instance, as its name. Every node has it already, but may have changed it, so a digest of its
 * state goes along.
 */
final class ConstantNode extends NodeCodec {
    private static final int MAX_OBJECTS_DIGESTED = 10_000;

    private final Class<?> type;

    ConstantNode(Class<?> type) {
        super("constant", type, Stream.empty(), true);
        this.type = type;
    }

    @Override
    public @Nullable Object[] parts(Object value, Writing writing) {
        return new Object[] {Constants.nameOf(value), digest(value)};
    }

    @Override
    public Object build(@Nullable Object[] parts) {
        Object constant = Objects.requireNonNull(Constants.of(type).get(parts[0]));
        if (!digest(constant).equals(parts[1])) {
            throw new UnfitException("is a constant whose fields differ on this node");
        }
        return constant;
    }

    /** A sum, as the order of a set's members differs from node to node. */
    private static String digest(Object constant) {
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        Deque<Object> next = new ArrayDeque<>(List.of(constant));
        int sum = 0;
        for (Object object = next.poll(); object != null && seen.size() < MAX_OBJECTS_DIGESTED; object = next.poll()) {
            if (BeanUtils.isSimpleValueType(object.getClass())) {
                sum += 1 + object.toString().hashCode();
            } else if (seen.add(object)) {
                sum++;
                contentsOf(object).filter(Objects::nonNull).forEach(next::add);
            }
        }
        return Integer.toHexString(sum);
    }

    private static Stream<?> contentsOf(Object object) {
        if (object instanceof Map<?, ?> map) {
            return Stream.concat(map.keySet().stream(), map.values().stream());
        }
        if (object instanceof Collection<?> || object.getClass().isArray()) {
            return (object instanceof Collection<?> items ? items : Arrays.asList(ObjectUtils.toObjectArray(object)))
                    .stream();
        }
        return Fields.of(object.getClass()).stream()
                .filter(field -> !Modifier.isTransient(field.getModifiers())
                        && TrustedClasses.isOpen(field)
                        && !Equality.isCachedHash(field, object))
                .map(field -> ReflectionUtils.getField(field, object));
    }
}
