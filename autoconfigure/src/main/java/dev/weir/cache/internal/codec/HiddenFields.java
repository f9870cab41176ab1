package dev.weir.cache.internal.codec;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.security.Key;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Finds text or bytes that a value hides from JSON, such as a password under {@code @JsonIgnore}. Such a value stays in
 * its JVM, unless its cache has {@code store: redis}. A hidden reference back to a part that JSON shows hides nothing.
 */
public final class HiddenFields {

    /** @param place the hidden field that leads to it; null if JSON shows it */
    private record Found(Object value, @Nullable Field place, List<String> hiddenInside) {}

    /** More than the largest value in Redis can spell out. A constant or a range may still have more. */
    private static final int MOST_PARTS = 5_000_000;

    private final JsonVisibility visibility;
    private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());

    /** What is shown comes first, so a hidden reference back to it hides nothing. */
    private final Deque<Found> unvisited = new ArrayDeque<>();

    private int parts;

    private HiddenFields(JsonVisibility visibility) {
        this.visibility = visibility;
    }

    /**
     * Returns the hidden field that leads to text or bytes, or null. Throws {@link UnfitException} if it cannot tell.
     */
    public static @Nullable Field withTextIn(@Nullable Object value, JsonVisibility visibility) {
        HiddenFields search = new HiddenFields(visibility);
        search.add(value, null, List.of());
        for (Found next = search.unvisited.poll(); next != null; next = search.unvisited.poll()) {
            if (isText(next.value())) {
                return next.place();
            }
            if (search.seen.add(next.value())) {
                search.visit(next);
            }
        }
        return null;
    }

    private void add(@Nullable Object value, @Nullable Field place, List<String> hiddenInside) {
        if (++parts > MOST_PARTS) {
            throw new UnfitException("has too many parts to search for text that is hidden from JSON");
        }
        if (value == null || value instanceof Number || value instanceof Enum<?> || value instanceof Boolean) {
            return;
        }
        if (place != null) {
            unvisited.addLast(new Found(value, place, hiddenInside));
        } else if (!isText(value)) {
            unvisited.addFirst(new Found(value, null, hiddenInside));
        }
    }

    private void visit(Found found) {
        Object value = found.value();
        Consumer<@Nullable Object> part = element -> add(element, found.place(), found.hiddenInside());
        for (JsonVisibility.Member member : visibility.of(value.getClass())) {
            boolean hidden = member.hidden() || found.hiddenInside().stream().anyMatch(member.names()::contains);
            add(
                    ReflectionUtils.getField(member.field(), value),
                    found.place() == null && hidden ? member.field() : found.place(),
                    member.hiddenInside());
        }
        if (value instanceof Object[] elements) {
            Arrays.stream(elements).forEach(part);
        } else if (value instanceof Map<?, ?> map) {
            map.keySet().forEach(part);
            map.values().forEach(part);
        } else if (value instanceof Collection<?> items) {
            items.forEach(part);
        } else if (value instanceof Optional<?> optional) {
            part.accept(optional.orElse(null));
        } else if (value instanceof AtomicReference<?> reference) {
            part.accept(reference.get());
        } else if (value instanceof Map.Entry<?, ?> entry) {
            part.accept(entry.getKey());
            part.accept(entry.getValue());
        }
    }

    private static boolean isText(Object value) {
        if (value instanceof byte[] || value instanceof char[]) {
            return Array.getLength(value) > 0;
        }
        return value instanceof CharSequence text ? !text.isEmpty() : value instanceof Key;
    }
}
