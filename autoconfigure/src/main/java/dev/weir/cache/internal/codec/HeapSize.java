package dev.weir.cache.internal.codec;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.RandomAccess;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Estimates the heap that a value holds, on a 64-bit JVM with compressed references. Its JSON is no guide: small maps
 * take several times their text. The JDK's own fields are closed to reflection, so its types are known by kind.
 */
public final class HeapSize {
    /** A search ends here, as a value may refer to a constant that reaches much of the application. */
    private static final long MOST_BYTES_SEARCHED = 64 << 20;

    private static final int HEADER = 12;
    private static final int ARRAY_HEADER = 16;
    private static final int REFERENCE = 4;

    private record Layout(int bytes, List<Field> references) {}

    private static final ClassValue<Layout> LAYOUTS = new ClassValue<>() {
        @Override
        protected Layout computeValue(Class<?> type) {
            List<Field> references = new ArrayList<>();
            int[] bytes = {HEADER};
            ReflectionUtils.doWithFields(
                    type,
                    field -> {
                        bytes[0] += width(field.getType());
                        if (field.getType().isPrimitive() || field.getType().isEnum()) {
                            return;
                        }
                        if (field.trySetAccessible()) {
                            references.add(field);
                        } else if (!Collection.class.isAssignableFrom(type) && !Map.class.isAssignableFrom(type)) {
                            bytes[0] += 24; // A small object, such as the date in a LocalDateTime.
                        }
                    },
                    field -> !Modifier.isStatic(field.getModifiers()));
            return new Layout(bytes[0], List.copyOf(references));
        }
    };

    private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    private final Deque<Object> unvisited = new ArrayDeque<>();
    private final long most;
    private final Predicate<Object> enters;
    private long bytes;

    private HeapSize(long most, Predicate<Object> enters) {
        this.most = most;
        this.enters = enters;
    }

    /** Stops at {@code most}, as a value may refer to a constant that reaches much of the application. */
    public static long of(@Nullable Object value, long most) {
        return walk(value, most, part -> true);
    }

    /** Whether the test is true of the value or of any object in it. */
    public static boolean holds(@Nullable Object value, Predicate<Object> test) {
        return !find(value, test).isEmpty();
    }

    /** Returns the outermost objects of which the test is true. It does not look inside them. */
    static List<Object> find(@Nullable Object value, Predicate<Object> test) {
        List<Object> found = new ArrayList<>();
        walk(value, MOST_BYTES_SEARCHED, part -> !(test.test(part) && found.add(part)));
        return found;
    }

    /** Offers each object in the value to {@code enters}, and looks inside those that it accepts. */
    private static long walk(@Nullable Object value, long most, Predicate<Object> enters) {
        HeapSize size = new HeapSize(most, enters);
        size.add(value);
        try {
            while (size.bytes < most && !size.unvisited.isEmpty()) {
                size.visit(size.unvisited.pop());
            }
        } catch (RuntimeException | StackOverflowError unreadableCollection) {
            return most;
        }
        return Math.min(size.bytes, most);
    }

    private void add(@Nullable Object value) {
        if (value instanceof String text) {
            bytes += 24 + aligned(ARRAY_HEADER + (long) text.length() * (isLatin1(text) ? 1 : 2));
        } else if (value instanceof Integer || value instanceof Long) {
            // The JDK shares the boxes of small numbers.
            long number = ((Number) value).longValue();
            bytes += number == (byte) number ? 0 : value instanceof Long ? 24 : 16;
        } else if (value != null
                && !(value instanceof Boolean || value instanceof Enum<?> || value instanceof Class<?>)
                && seen.add(value)
                && enters.test(value)) {
            unvisited.push(value);
        }
    }

    private void visit(Object value) {
        Class<?> type = value.getClass();
        if (type.isArray()) {
            bytes += aligned(ARRAY_HEADER + (long) Array.getLength(value) * width(type.getComponentType()));
            if (value instanceof Object[] elements) {
                Arrays.stream(elements).forEach(this::add);
            }
            return;
        }
        Layout layout = LAYOUTS.get(type);
        bytes += aligned(layout.bytes);
        layout.references.forEach(field -> add(ReflectionUtils.getField(field, value)));
        if (value instanceof Map<?, ?> map) {
            bytes += hashTable(map.size());
            map.forEach((key, element) -> {
                add(key);
                add(element);
            });
        } else if (value instanceof Collection<?> collection) {
            bytes += value instanceof RandomAccess ? 32 + 5L * collection.size() : 56 + hashTable(collection.size());
            // A multiset or a range may have billions of members in a few bytes.
            if (bytes < most) {
                collection.forEach(this::add);
            }
        } else if (value instanceof Optional<?> optional) {
            add(optional.orElse(null));
        } else if (value instanceof URI uri) {
            bytes += 200 + 3L * uri.toString().length(); // It keeps its text whole, and in parts.
        } else if (value instanceof CharSequence text) {
            bytes += text.length();
        } else if (value instanceof BitSet bits) {
            bytes += bits.size() / Byte.SIZE;
        } else if (value instanceof BigInteger number) {
            bytes += number.bitLength() / Byte.SIZE;
        } else if (value instanceof BigDecimal number) {
            bytes += number.unscaledValue().bitLength() / Byte.SIZE;
        }
    }

    private static long hashTable(int entries) {
        return entries == 0 ? 0 : 64 + 44L * entries;
    }

    private static boolean isLatin1(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) > 0xff) {
                return false;
            }
        }
        return true;
    }

    private static int width(Class<?> type) {
        if (type == long.class || type == double.class) {
            return 8;
        }
        if (type == byte.class || type == boolean.class) {
            return 1;
        }
        return type == char.class || type == short.class ? 2 : REFERENCE;
    }

    private static long aligned(long size) {
        return (size + 7) & ~7L;
    }
}
