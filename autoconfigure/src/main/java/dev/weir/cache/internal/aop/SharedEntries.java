package dev.weir.cache.internal.aop;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.config.Problems;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.springframework.core.ResolvableType;

/**
 * Finds two methods that would return each other's values by accident, as {@code name(id)} and {@code email(id)} do
 * under one cache name. Methods that each state their {@code key} are taken to share on purpose.
 */
final class SharedEntries {

    /**
     * A {@code @Cached} method.
     *
     * @param shape that of its values. Methods with different shapes never share an entry
     * @param byClass whether the annotation is its class's
     * @param isBatch whether it has {@code each}, and so cannot state a key
     */
    record Reader(
            AdvisedMethod method,
            String cache,
            String shape,
            MethodKey key,
            List<ResolvableType> keyTypes,
            boolean byClass,
            boolean isBatch) {

        boolean sharesByAccidentWith(Reader other) {
            if (!cache.equals(other.cache) || !shape.equals(other.shape) || !hasKeysLike(other)) {
                return false;
            }
            if (keyTypes.isEmpty()) {
                return !method.toString().equals(other.method.toString());
            }
            if (method.method().getName().equals(other.method.method().getName())) {
                return false;
            }
            if (byClass || other.byClass) {
                return !key.namesMethod() && !other.key.namesMethod();
            }
            // A method that gives the value in an Optional, a future or a map is a variant of the other.
            return !isBatch
                    && key.expression() == null
                    && other.key.expression() == null
                    && method.returnType()
                            .toString()
                            .equals(other.method.returnType().toString());
        }

        private boolean hasKeysLike(Reader other) {
            return Objects.equals(key.label(), other.key.label())
                    && keyTypeNames().equals(other.keyTypeNames());
        }

        private List<String> keyTypeNames() {
            return keyTypes.stream()
                    .map(type -> type.toString().replaceAll("\\b(int|long|java\\.lang\\.Integer)\\b", "java.lang.Long"))
                    .toList();
        }
    }

    private final List<Reader> readers = new ArrayList<>();

    void check(Reader reader, Problems problems) {
        readers.stream()
                .filter(reader::sharesByAccidentWith)
                .findFirst()
                .ifPresent(other -> problems.add(
                        reader.method,
                        "it shares the cache '%s' with %s, so each would return the other's value. %s"
                                .formatted(reader.cache, other.method, fixFor(reader, other))));
        readers.add(reader);
    }

    private static String fixFor(Reader one, Reader other) {
        if (one.byClass || other.byClass) {
            return "Remove the name from the class's @Cached, or annotate each method";
        }
        return one.keyTypes.isEmpty()
                ? "As neither has a key, give each key = \"#root.methodName\", or a name of its own"
                : "Give each a name of its own. If they do return the same, say so with a key on each, such as \"#id\"";
    }
}
