package dev.weir.cache.internal.codec;

import dev.weir.internal.Classpath;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.MergedAnnotations;

/** Finds the JPA entities in a value. */
public final class Entities {

    private static final String ENTITY = "jakarta.persistence.Entity";
    private static final boolean JPA = Classpath.has(ENTITY);

    private static final ClassValue<Boolean> IS_ENTITY = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return MergedAnnotations.from(type, MergedAnnotations.SearchStrategy.SUPERCLASS)
                    .isPresent(ENTITY);
        }
    };

    private Entities() {}

    /** Returns the outermost ones. It does not look inside them, so it loads nothing that is lazy. */
    public static List<Object> in(@Nullable Object value) {
        return JPA ? HeapSize.find(value, part -> IS_ENTITY.get(part.getClass())) : List.of();
    }
}
