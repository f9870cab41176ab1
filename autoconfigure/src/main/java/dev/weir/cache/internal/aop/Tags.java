package dev.weir.cache.internal.aop;

import dev.weir.internal.aop.Call;
import dev.weir.internal.expression.Expr;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.internal.kotlin.KotlinClasses;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The tag expressions of one annotation. Each gives a tag, or a collection or array of them. */
record Tags(List<Expr> expressions, KeyEncoder keys) {

    /**
     * Returns the tags encoded, sorted and distinct, without nulls. An expression that needs a missing result is
     * skipped.
     */
    List<String> of(Call call, boolean hasResult) {
        if (expressions.isEmpty()) {
            return List.of();
        }
        Set<String> tags = new TreeSet<>();
        for (Expr expression : expressions) {
            Object value = hasResult || !expression.uses(Expr.Input.RESULT) ? expression.value(call) : null;
            for (Object tag : Objects.requireNonNullElse(EachParameter.elements(value), Collections.singleton(value))) {
                if (tag != null) {
                    tags.add(keys.encode(asText(KotlinClasses.unbox(tag))));
                }
            }
        }
        return List.copyOf(tags);
    }

    /** A tag is text, so that {@code invalidateTag("7")} reaches an entry with {@code tags = "#id"}. */
    private static @Nullable Object asText(@Nullable Object tag) {
        if (KeyEncoder.isWholeNumberOrUuid(tag)) {
            return String.valueOf(tag);
        }
        return tag instanceof Enum<?> constant ? constant.name() : tag;
    }
}
