package dev.weir.cache.internal.codec.node;

import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.type.Fields;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** A record, as the arguments of its constructor. */
final class RecordNode extends NodeCodec {
    private final List<Field> components;
    private final Function<@Nullable Object[], Object> maker;

    /** Takes accessible fields. */
    RecordNode(Class<?> type, List<Field> components) {
        super("class", type, structureOf(components), true);
        this.components = components;
        this.maker = Fields.recordMaker(type, components);
    }

    @Override
    public @Nullable Object[] parts(Object value, Writing writing) {
        return components.stream()
                .map(field -> ReflectionUtils.getField(field, value))
                .toArray();
    }

    @Override
    public Object build(@Nullable Object[] parts) {
        return maker.apply(parts);
    }

    /** A constructor may copy a part into a set. */
    @Override
    public boolean hashes(int part) {
        Class<?> type = components.get(part).getType();
        return type.isAssignableFrom(Set.class) || Set.class.isAssignableFrom(type) || Map.class.isAssignableFrom(type);
    }

    @Override
    public String step(int part) {
        return "." + components.get(part).getName();
    }

    /** A constructor may copy its arguments, but must not change them. */
    @Override
    public void verify(Object original, @Nullable Object[] parts, Object built) {
        for (int i = 0; i < parts.length; i++) {
            Object kept = ReflectionUtils.getField(components.get(i), built);
            boolean same = Objects.deepEquals(parts[i], kept)
                    || (parts[i] instanceof Collection<?> given
                            && kept instanceof Collection<?> copy
                            && Arrays.equals(given.toArray(), copy.toArray()));
            if (!same) {
                throw UnfitException.changed().within(step(i));
            }
        }
    }
}
