package dev.weir.cache.internal.aop;

import dev.weir.internal.aop.Call;
import dev.weir.internal.expression.Expr;
import dev.weir.internal.key.KeyEncoder;
import java.math.BigInteger;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Evaluates and encodes tags. */
final class Tags {

    private Tags() {}

    /** Encoded, sorted and distinct. Nulls are left out. */
    static List<String> of(List<Expr> expressions, Call call, KeyEncoder keys) {
        if (expressions.isEmpty()) {
            return List.of();
        }
        Set<String> tags = new TreeSet<>();
        for (Expr expression : expressions) {
            Object value = expression.value(call);
            Iterable<?> several = EachParameter.elements(value);
            if (several == null) {
                add(tags, value, keys);
            } else {
                several.forEach(tag -> add(tags, tag, keys));
            }
        }
        return List.copyOf(tags);
    }

    /** A tag is text, so that {@code tags = "#id"} and {@code invalidateTag("7")} meet. */
    private static void add(Collection<String> tags, @Nullable Object tag, KeyEncoder keys) {
        if (tag instanceof Enum<?> constant) {
            tags.add(keys.encode(constant.name()));
        } else if (tag instanceof Long
                || tag instanceof Integer
                || tag instanceof Short
                || tag instanceof Byte
                || tag instanceof BigInteger
                || tag instanceof UUID) {
            tags.add(keys.encode(tag.toString()));
        } else if (tag != null) {
            tags.add(keys.encode(tag));
        }
    }
}
