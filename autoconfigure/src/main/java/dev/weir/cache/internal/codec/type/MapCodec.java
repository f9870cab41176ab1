package dev.weir.cache.internal.codec.type;

import dev.weir.cache.internal.codec.UnfitException;
import java.util.Iterator;
import java.util.Map;
import java.util.SortedMap;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** A map, as a JSON array of {@code [key, value]} pairs in iteration order, so that a key can be of any type. */
final class MapCodec extends TypeCodec {

    private final Class<?> declared;
    private final IntFunction<Map<@Nullable Object, @Nullable Object>> factory;
    private final TypeCodec keys;
    private final TypeCodec values;

    MapCodec(
            Class<?> declared,
            IntFunction<Map<@Nullable Object, @Nullable Object>> factory,
            TypeCodec keys,
            TypeCodec values) {
        super(false);
        this.declared = declared;
        this.factory = factory;
        this.keys = keys;
        this.values = values;
    }

    @Override
    void writeValue(Object value, Output out) {
        Containers.requirePlain(declared, value);
        out.json().writeStartArray();
        for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
            out.json().writeStartArray();
            keys.write(entry.getKey(), out);
            values.write(entry.getValue(), out);
            out.json().writeEndArray();
        }
        out.json().writeEndArray();
    }

    @Override
    Object readValue(JsonParser in) {
        expect(in.currentToken(), JsonToken.START_ARRAY);
        Map<@Nullable Object, @Nullable Object> map = factory.apply(4);
        HashSpread spread = null;
        while (in.nextToken() != JsonToken.END_ARRAY) {
            expect(in.currentToken(), JsonToken.START_ARRAY);
            Object key = keys.readNext(in);
            spread = map instanceof SortedMap ? null : HashSpread.count(spread, map.size(), keys, key);
            map.put(key, values.readNext(in));
            expect(in.nextToken(), JsonToken.END_ARRAY);
        }
        return map;
    }

    @Override
    void compareValues(Object original, Object readBack) {
        Map<?, ?> map = (Map<?, ?>) original;
        Map<?, ?> others = (Map<?, ?>) readBack;
        if (map.size() != others.size()) {
            throw UnfitException.changed();
        }
        Containers.requireSameCaseRule(map, map::containsKey, others.keySet());
        boolean unordered = Containers.isUnordered(others);
        Iterator<? extends Map.Entry<?, ?>> inOrder = others.entrySet().iterator();
        for (Map.Entry<?, ?> entry : map.entrySet()) {
            Map.Entry<?, ?> other = inOrder.next();
            if (unordered && others.containsKey(entry.getKey())) {
                values.compare(entry.getValue(), others.get(entry.getKey()));
            } else {
                keys.compare(entry.getKey(), other.getKey());
                values.compare(entry.getValue(), other.getValue());
            }
        }
    }

    @Override
    Object copyValue(Object value) {
        Map<?, ?> map = (Map<?, ?>) value;
        boolean shareable = Containers.isImmutable(map);
        if (shareable && keys.isImmutable() && values.isImmutable()) {
            return value;
        }
        Map<@Nullable Object, @Nullable Object> copies = factory.apply(map.size());
        for (Map.Entry<?, ?> entry : map.entrySet()) {
            Object key = keys.copy(entry.getKey());
            Object copy = values.copy(entry.getValue());
            shareable &= key == entry.getKey() && copy == entry.getValue();
            copies.put(key, copy);
        }
        return shareable ? value : copies;
    }
}
