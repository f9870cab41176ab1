package dev.weir.cache.internal.codec.type;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.springframework.core.ResolvableType;
import org.springframework.http.HttpHeaders;

/**
 * Stores {@code HttpHeaders} as a map. Stored field by field, they would stop ignoring the case of header names. It is
 * not in {@link Adapters} because spring-web is optional.
 */
final class Headers {

    private Headers() {}

    static TypeCodec codec(Function<ResolvableType, TypeCodec> codecs) {
        ResolvableType map = ResolvableType.forClassWithGenerics(
                Map.class,
                ResolvableType.forClass(String.class),
                ResolvableType.forClassWithGenerics(List.class, String.class));
        return new AdaptedCodec<>(HttpHeaders.class, false, codecs.apply(map), Headers::toMap, Headers::fromMap) {
            /** An HTTP client's response has a read-only subclass. */
            @Override
            boolean coversSubclasses() {
                return true;
            }
        };
    }

    private static Map<String, List<String>> toMap(HttpHeaders headers) {
        Map<String, List<String>> map = new LinkedHashMap<>();
        headers.forEach(map::put);
        return map;
    }

    private static HttpHeaders fromMap(Map<String, List<String>> map) {
        HttpHeaders headers = new HttpHeaders();
        map.forEach((name, values) -> headers.put(name, new ArrayList<>(values)));
        return headers;
    }
}
