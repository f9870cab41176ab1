package dev.weir.cache.internal.codec.node;

import dev.weir.cache.internal.codec.UnfitException;
import java.nio.file.Path;
import java.util.AbstractMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** An object of the JDK that is closed to Weir, as the few values that make it up. */
final class StandInNode<T> extends NodeCodec {
    static final List<StandInNode<?>> ALL = List.of(
            new StandInNode<>(
                    "optional",
                    Optional.class,
                    value -> ((Optional<?>) value).stream().toArray(),
                    parts -> Stream.of(parts).findFirst()),
            new StandInNode<>(
                    "entry",
                    Map.Entry.class,
                    entry -> new Object[] {entry.getKey(), entry.getValue()},
                    parts -> new AbstractMap.SimpleImmutableEntry<>(parts[0], parts[1])),
            new StandInNode<>(
                    "path",
                    Path.class,
                    path -> new Object[] {path.toString()},
                    parts -> Path.of((String) Objects.requireNonNull(parts[0]))));

    private final Class<T> type;
    private final Function<T, @Nullable Object[]> split;
    private final Function<@Nullable Object[], Object> join;

    private StandInNode(
            String id,
            Class<T> type,
            Function<T, @Nullable Object[]> split,
            Function<@Nullable Object[], Object> join) {
        super(id, true);
        this.type = type;
        this.split = split;
        this.join = join;
    }

    /** A {@code Class}, as its name. */
    static NodeCodec ofClasses(Trust trusted) {
        return new StandInNode<>("type", Class.class, type -> new Object[] {type.getName()}, parts -> {
            String name = (String) Objects.requireNonNull(parts[0]);
            Class<?> primitive = ClassUtils.resolvePrimitiveClassName(name);
            return primitive != null ? primitive : trusted.toName(name);
        });
    }

    static @Nullable NodeCodec of(Class<?> type) {
        return ALL.stream()
                .filter(codec -> codec.type.isAssignableFrom(type))
                .findFirst()
                .orElse(null);
    }

    @Override
    public @Nullable Object[] parts(Object value, Writing writing) {
        if (value instanceof Class<?> named) {
            writing.trusted().storedAsValue(named);
        }
        return split.apply(type.cast(value));
    }

    @Override
    public Object build(@Nullable Object[] parts) {
        return join.apply(parts);
    }

    /** A path of another file system would come back as one of the default. */
    @Override
    public void verify(Object original, @Nullable Object[] parts, Object built) {
        if (original instanceof Path && !original.equals(built)) {
            throw UnfitException.changed();
        }
    }
}
