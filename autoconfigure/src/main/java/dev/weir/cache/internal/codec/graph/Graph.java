package dev.weir.cache.internal.codec.graph;

import dev.weir.cache.internal.codec.HeapSize;
import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.graph.Node.Leaf;
import dev.weir.cache.internal.codec.node.NodeCodec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A parsed value. It builds the value once, and again for each copy, which shares what is immutable. */
final class Graph {
    private static final int MAX_REFILLS = 10;
    private static final int BYTES_PER_NODE = 100;
    private static final int BYTES_PER_PART = 20;

    private final @Nullable Object root;
    private final List<Node> nodes;
    private final List<Leaf> leaves;
    private final List<BuildOrder.Group> mutable = new ArrayList<>();
    private final Builder first;

    /** The deeply immutable objects, by number, and null for the others. */
    private final @Nullable Object[] shared;

    Graph(@Nullable Object root, List<Node> nodes, List<Leaf> leaves) {
        this.root = root;
        this.nodes = nodes;
        this.leaves = leaves;
        this.shared = new Object[nodes.size()];
        this.first = new Builder();
        for (BuildOrder.Group group : BuildOrder.of(nodes)) {
            first.build(group);
            int number = group.numbers()[0];
            Node node = nodes.get(number);
            if (!group.isCycle()
                    && node.codec().isUnchangeable()
                    && Arrays.stream(node.parts()).allMatch(this::isImmutable)) {
                shared[number] = first.objects[number];
            } else {
                mutable.add(group);
            }
        }
    }

    @Nullable
    Object value() {
        return first.resolve(root);
    }

    /** Returns the value itself if it is deeply immutable. */
    @Nullable
    Object copy() {
        Builder builder = new Builder();
        mutable.forEach(builder::build);
        return builder.resolve(root);
    }

    /** Estimates the heap that the parsed form holds beside the value, which has its own copy of each mutable leaf. */
    long heapBytes() {
        long structure = nodes.stream()
                .mapToLong(node -> BYTES_PER_NODE + (long) BYTES_PER_PART * node.parts().length)
                .sum();
        return structure
                + HeapSize.of(
                        leaves.stream()
                                .filter(leaf -> !leaf.codec().isImmutable())
                                .map(Leaf::value)
                                .toList(),
                        Integer.MAX_VALUE);
    }

    List<Leaf> leaves() {
        return leaves;
    }

    Object object(int number) {
        return Objects.requireNonNull(first.objects[number]);
    }

    @Nullable
    Object[] partsOf(int number) {
        return first.partsOf(number);
    }

    private boolean isImmutable(@Nullable Object part) {
        return part instanceof Node.Ref ref
                ? shared[ref.number()] != null
                : !(part instanceof Leaf leaf) || leaf.codec().isImmutable();
    }

    private final class Builder {
        final @Nullable Object[] objects = shared.clone();

        void build(BuildOrder.Group group) {
            if (group.isCycle()) {
                buildCycle(group.numbers());
            } else {
                int number = group.numbers()[0];
                objects[number] = nodes.get(number).codec().build(partsOf(number));
            }
        }

        /** Shells exist before their parts, which breaks the cycle for the objects that need finished parts. */
        private void buildCycle(int[] numbers) {
            Map<Integer, NodeCodec.Shell> shells = new LinkedHashMap<>();
            for (int number : numbers) {
                NodeCodec.Shell shell =
                        nodes.get(number).codec().allocate(nodes.get(number).parts().length);
                if (shell != null) {
                    shells.put(number, shell);
                    objects[number] = shell.instance();
                }
            }
            if (shells.size() < numbers.length) {
                // A constructor may read or hash its arguments, so they get all the parts that exist by now.
                fill(shells, false);
                Arrays.stream(numbers).forEach(number -> construct(number, new HashSet<>()));
            }
            fill(shells, true);
            // A member's hash code may depend on a set of the same cycle that was filled after it. Each pass mends a
            // level.
            for (int pass = 0; pass < MAX_REFILLS && !isSettled(shells); pass++) {
                fill(shells, true);
            }
        }

        private boolean isSettled(Map<Integer, NodeCodec.Shell> shells) {
            return shells.entrySet().stream()
                    .allMatch(shell -> nodes.get(shell.getKey())
                            .codec()
                            .isSettled(shell.getValue().instance()));
        }

        /** Sets and maps come last, as the hash code of a member depends on its fields. */
        private void fill(Map<Integer, NodeCodec.Shell> shells, boolean complete) {
            for (boolean hashing : new boolean[] {false, true}) {
                shells.forEach((number, shell) -> {
                    if (nodes.get(number).codec().hashes(0) == hashing) {
                        try {
                            shell.fill().accept(partsOf(number));
                        } catch (NullPointerException partIsMissing) {
                            if (complete) {
                                throw partIsMissing;
                            }
                        }
                    }
                });
            }
        }

        private void construct(int number, Set<Integer> waiting) {
            if (objects[number] != null) {
                return;
            }
            if (!waiting.add(number)) {
                throw new UnfitException("has a cycle of objects that each need the other before they can be made");
            }
            Node node = nodes.get(number);
            IntStream.range(0, node.parts().length)
                    .map(node::target)
                    .filter(target -> target >= 0)
                    .forEach(target -> construct(target, waiting));
            objects[number] = node.codec().build(partsOf(number));
        }

        @Nullable
        Object[] partsOf(int number) {
            @Nullable Object[] stored = nodes.get(number).parts();
            @Nullable Object[] parts = new Object[stored.length];
            for (int i = 0; i < parts.length; i++) {
                parts[i] = resolve(stored[i]);
            }
            return parts;
        }

        @Nullable
        Object resolve(@Nullable Object part) {
            return part instanceof Node.Ref ref
                    ? objects[ref.number()]
                    : part instanceof Leaf leaf ? leaf.codec().copy(leaf.value()) : part;
        }
    }
}
