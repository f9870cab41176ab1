package dev.weir.cache.internal.codec.type;

import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * The names of an enum's constants, as its shape has them. {@code HttpStatus} has those of Spring 7 on Spring 6 too, so
 * that nodes on Boot 3.5 and on Boot 4 share a cached {@code ResponseEntity}. A status that the reader lacks is a miss.
 */
final class EnumNames {
    private static final List<String> STATUSES_ONLY_IN_SPRING_6 = List.of(
            "CHECKPOINT",
            "DESTINATION_LOCKED",
            "INSUFFICIENT_SPACE_ON_RESOURCE",
            "METHOD_FAILURE",
            "MOVED_TEMPORARILY",
            "REQUEST_ENTITY_TOO_LARGE",
            "REQUEST_URI_TOO_LONG",
            "USE_PROXY");
    private static final List<String> STATUSES_ONLY_IN_SPRING_7 =
            List.of("CONTENT_TOO_LARGE", "MISDIRECTED_REQUEST", "UNPROCESSABLE_CONTENT");

    private EnumNames() {}

    static Set<String> of(Class<?> type) {
        Set<String> names = new TreeSet<>();
        Arrays.stream(type.getEnumConstants()).forEach(constant -> names.add(((Enum<?>) constant).name()));
        if (type.getName().equals("org.springframework.http.HttpStatus")) {
            STATUSES_ONLY_IN_SPRING_6.forEach(names::remove);
            names.addAll(STATUSES_ONLY_IN_SPRING_7);
        }
        return names;
    }
}
