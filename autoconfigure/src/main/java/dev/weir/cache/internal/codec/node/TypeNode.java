package dev.weir.cache.internal.codec.node;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** A {@code Class}, as its name. */
final class TypeNode extends NodeCodec {
    private final Trust trusted;

    TypeNode(Trust trusted) {
        super("type", true);
        this.trusted = trusted;
    }

    @Override
    public @Nullable Object[] parts(Object value, Writing writing) {
        writing.storesAsValue((Class<?>) value);
        return new Object[] {((Class<?>) value).getName()};
    }

    @Override
    public Object build(@Nullable Object[] parts) {
        String name = (String) Objects.requireNonNull(parts[0]);
        Class<?> primitive = ClassUtils.resolvePrimitiveClassName(name);
        return primitive != null ? primitive : trusted.toName(name);
    }
}
