package dev.weir.actuate.internal;

import dev.weir.internal.config.Names;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A JSON object of plain values only, so that no mapper's settings can change the promised fields. */
final class Json {

    private final Map<String, Object> fields = new LinkedHashMap<>();

    /** Adds a field, unless its value is null. */
    Json put(String name, @Nullable Object value) {
        if (value != null) {
            fields.put(name, plain(value));
        }
        return this;
    }

    Json putAll(Json other) {
        fields.putAll(other.fields);
        return this;
    }

    @Nullable
    Object get(String name) {
        return fields.get(name);
    }

    Map<String, Object> toMap() {
        return Collections.unmodifiableMap(fields);
    }

    private static Object plain(Object value) {
        if (value instanceof Json json) {
            return json.toMap();
        }
        if (value instanceof List<?> list) {
            return list.stream().map(Json::plain).toList();
        }
        if (value instanceof Enum<?> constant) {
            return Names.kebab(constant);
        }
        return value instanceof Duration ? value.toString() : value;
    }
}
