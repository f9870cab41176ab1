package dev.weir.cache.internal.codec.type;

import dev.weir.cache.internal.codec.UnfitException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** A list, set or queue, as a JSON array in iteration order. */
final class CollectionCodec extends TypeCodec {

    private final Class<?> declared;
    private final IntFunction<Collection<@Nullable Object>> factory;
    private final TypeCodec element;

    CollectionCodec(Class<?> declared, IntFunction<Collection<@Nullable Object>> factory, TypeCodec element) {
        super(false);
        this.declared = declared;
        this.factory = factory;
        this.element = element;
    }

    @Override
    void writeValue(Object value, Output out) {
        Containers.requirePlain(declared, value);
        out.json().writeStartArray();
        for (Object item : (Collection<?>) value) {
            element.write(item, out);
        }
        out.json().writeEndArray();
    }

    @Override
    Object readValue(JsonParser in) {
        expect(in.currentToken(), JsonToken.START_ARRAY);
        Collection<@Nullable Object> items = factory.apply(4);
        boolean hashes = items instanceof HashSet;
        HashSpread spread = null;
        while (in.nextToken() != JsonToken.END_ARRAY) {
            Object item = element.read(in);
            spread = hashes ? HashSpread.count(spread, items.size(), element, item) : null;
            items.add(item);
        }
        return items;
    }

    @Override
    void compareValues(Object original, Object readBack) {
        Collection<?> items = (Collection<?>) original;
        Collection<?> others = (Collection<?>) readBack;
        if (items.size() != others.size()) {
            throw UnfitException.changed();
        }
        if (items instanceof Set<?> members && others instanceof Set<?> otherMembers) {
            Containers.requireSameCaseRule(items, members::contains, otherMembers);
        }
        Iterator<?> other = (Containers.isUnordered(others) ? inOrderOf(items, others) : others).iterator();
        for (Object item : items) {
            element.compare(item, other.next());
        }
    }

    /** Lines a set's members up with their equals in the original. */
    private static Collection<?> inOrderOf(Collection<?> items, Collection<?> others) {
        Map<@Nullable Object, @Nullable Object> byEquality = new HashMap<>();
        others.forEach(other -> byEquality.put(other, other));
        Collection<@Nullable Object> ordered = new LinkedHashSet<>();
        for (Object item : items) {
            if (byEquality.containsKey(item)) {
                ordered.add(byEquality.get(item));
            }
        }
        ordered.addAll(others);
        return ordered;
    }

    @Override
    Object copyValue(Object value) {
        Collection<?> items = (Collection<?>) value;
        boolean shareable = Containers.isImmutable(items);
        if (shareable && element.isImmutable()) {
            return value;
        }
        Collection<@Nullable Object> copies = factory.apply(items.size());
        if (element.isImmutable()) {
            copies.addAll(items);
            return copies;
        }
        for (Object item : items) {
            Object copy = element.copy(item);
            shareable &= copy == item;
            copies.add(copy);
        }
        return shareable ? value : copies;
    }
}
