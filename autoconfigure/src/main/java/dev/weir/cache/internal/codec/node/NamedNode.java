package dev.weir.cache.internal.codec.node;

import dev.weir.cache.internal.codec.type.Constants;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An object that every node has already, as its name: a {@code static final} instance, or a {@code Class}. */
final class NamedNode extends NodeCodec {
    private final Function<Object, @Nullable String> naming;
    private final Function<String, @Nullable Object> lookup;

    private NamedNode(String id, Function<Object, @Nullable String> naming, Function<String, @Nullable Object> lookup) {
        super(id, true);
        this.naming = naming;
        this.lookup = lookup;
    }

    static NamedNode constantsOf(Class<?> type) {
        return new NamedNode(idOf("constant", type, Stream.empty()), Constants::nameOf, Constants.of(type)::get);
    }

    static NamedNode classes(TrustedClasses trusted) {
        return new NamedNode("type", type -> trusted.stored((Class<?>) type).getName(), trusted::load);
    }

    @Override
    public @Nullable Object[] parts(Object value, long maxBytes) {
        return new Object[] {naming.apply(value)};
    }

    @Override
    public Object build(@Nullable Object[] parts) {
        return Objects.requireNonNull(lookup.apply((String) Objects.requireNonNull(parts[0])));
    }
}
