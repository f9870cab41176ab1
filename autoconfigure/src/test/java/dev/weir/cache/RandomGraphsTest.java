package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Seeded object graphs, with open types, shared objects and cycles, go from one node to another and keep their shape. */
@Tag("redis")
class RandomGraphsTest {
    private static final int SEEDS = 500;

    interface Part {}

    static class Bean implements Part {
        Object any;
        Part part;
        List<Object> items = new ArrayList<>();
    }

    static class SubBean extends Bean {
        Map<String, Object> extras = new LinkedHashMap<>();
        Object[] slots = new Object[2];
    }

    record Pair(Object left, Part right) implements Part {}

    enum Colour implements Part {
        RED,
        GREEN
    }

    static final class Nothing implements Part {
        static final Nothing INSTANCE = new Nothing();
    }

    static class Graphs {
        @Cached(key = "#seed")
        public Part find(int seed, Supplier<Part> load) {
            return load.get();
        }
    }

    @Test
    void aHitOnAnotherNodeHasTheShapeOfTheMiss() {
        try (Nodes nodes = new Nodes(App.on(TestRedis.single()).with(Graphs.class), 2)) {
            for (int seed = 0; seed < SEEDS; seed++) {
                Part original = new Generator(seed).graph();
                nodes.get(0, Graphs.class).find(seed, () -> original);
                Set<Object> taken = Collections.newSetFromMap(new IdentityHashMap<>());
                String expected = describe(original, taken);
                // From Redis, then from this node's memory, then from the first node's.
                for (int node : new int[] {1, 1, 0}) {
                    Part hit = nodes.get(node, Graphs.class).find(seed, () -> Colour.RED);
                    assertThat(describe(hit, taken)).as("seed %d", seed).isEqualTo(expected);
                }
            }
        }
    }

    /** Numbers each mutable object as it is met, so that equal texts mean equal sharing. None may be in {@code taken}. */
    private static String describe(Object root, Set<Object> taken) {
        IdentityHashMap<Object, Integer> numbers = new IdentityHashMap<>();
        String text = describe(root, numbers);
        assertThat(numbers.keySet().stream().allMatch(taken::add))
                .as("no mutable object is shared between callers")
                .isTrue();
        return text;
    }

    private static String describe(Object value, IdentityHashMap<Object, Integer> numbers) {
        if (value instanceof Pair pair) {
            return "(" + describe(pair.left(), numbers) + "," + describe(pair.right(), numbers) + ")";
        }
        if (value instanceof Optional<?> optional) {
            return "?" + describe(optional.orElse(null), numbers);
        }
        List<?> parts = partsOf(value);
        if (parts == null) {
            return value == null
                    ? "null"
                    : value == Nothing.INSTANCE ? "nothing" : value.getClass().getName() + ":" + value;
        }
        Integer known = numbers.putIfAbsent(value, numbers.size());
        return known != null
                ? "#" + known
                : value.getClass().getSimpleName()
                        + parts.stream().map(part -> describe(part, numbers)).toList();
    }

    private static List<?> partsOf(Object value) {
        if (value instanceof SubBean bean) {
            return Arrays.asList(bean.any, bean.part, bean.items, bean.extras, bean.slots);
        }
        if (value instanceof Bean bean) {
            return Arrays.asList(bean.any, bean.part, bean.items);
        }
        if (value instanceof Map<?, ?> map) {
            return map.entrySet().stream()
                    .flatMap(entry -> Stream.of(entry.getKey(), entry.getValue()))
                    .toList();
        }
        return value instanceof Object[] array
                ? Arrays.asList(array)
                : value instanceof Collection<?> items ? new ArrayList<>(items) : null;
    }

    private static final class Generator {
        private final Random random;
        private final List<Bean> beans = new ArrayList<>();
        private final List<Object> containers = new ArrayList<>();

        Generator(int seed) {
            random = new Random(seed);
        }

        Part graph() {
            for (int count = 1 + random.nextInt(8); count > 0; count--) {
                beans.add(random.nextBoolean() ? new Bean() : new SubBean());
            }
            for (Bean bean : beans) {
                bean.any = any(3);
                bean.part = part(3);
                bean.items.addAll(several(2));
                containers.add(bean.items);
                if (bean instanceof SubBean sub) {
                    several(2).forEach(extra -> sub.extras.put("k" + random.nextInt(5), extra));
                    sub.slots[random.nextInt(2)] = any(2);
                    containers.add(sub.slots);
                }
            }
            return beans.get(0);
        }

        private Part part(int depth) {
            return switch (random.nextInt(depth == 0 ? 4 : 6)) {
                case 0 -> Colour.GREEN;
                case 1 -> Nothing.INSTANCE;
                case 2, 3 -> beans.get(random.nextInt(beans.size()));
                default -> new Pair(any(depth - 1), part(depth - 1));
            };
        }

        @SuppressWarnings("JdkObsolete") // A LinkedList goes through its serial form.
        private Object any(int depth) {
            return switch (random.nextInt(depth == 0 ? 7 : 14)) {
                case 0 -> null;
                case 1 -> random.nextInt();
                case 2 -> random.nextLong();
                case 3 -> "t\u00e9\n" + random.nextInt(9);
                case 4 -> BigDecimal.valueOf(random.nextInt(999), 2);
                case 5 -> LocalDate.ofEpochDay(random.nextInt(9999));
                case 6 -> containers.isEmpty() ? 0.5 : containers.get(random.nextInt(containers.size()));
                case 7 -> new ArrayList<>(several(depth - 1));
                case 8 -> new LinkedList<>(several(depth - 1));
                case 9 -> several(depth - 1).toArray();
                case 10 -> new LinkedHashSet<>(Arrays.asList(part(0), random.nextInt(9)));
                case 11 -> Optional.ofNullable(any(depth - 1));
                default -> part(depth);
            };
        }

        private List<Object> several(int depth) {
            return Stream.generate(() -> any(depth)).limit(random.nextInt(4)).toList();
        }
    }
}
