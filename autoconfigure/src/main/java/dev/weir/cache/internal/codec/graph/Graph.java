package dev.weir.cache.internal.codec.graph;

import dev.weir.cache.internal.codec.HeapSize;
import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.graph.StoredObject.Leaf;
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
    private static final int BYTES_PER_OBJECT = 100;
    private static final int BYTES_PER_PART = 20;

    private final @Nullable Object root;
    private final List<StoredObject> stored;
    private final List<Leaf> leaves;
    private final List<BuildOrder.Group> mutable = new ArrayList<>();
    private final Builder first;

    /** The deeply immutable objects, by number, and null for the others. */
    private final @Nullable Object[] shared;

    Graph(@Nullable Object root, List<StoredObject> stored, List<Leaf> leaves) {
        this.root = root;
        this.stored = stored;
        this.leaves = leaves;
        this.shared = new Object[stored.size()];
        this.first = new Builder();
        for (BuildOrder.Group group : BuildOrder.of(stored)) {
            first.build(group);
            int number = group.numbers()[0];
            StoredObject object = stored.get(number);
            if (!group.isCycle()
                    && object.codec().isUnchangeable()
                    && Arrays.stream(object.parts()).allMatch(this::isImmutable)) {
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
        long structure = stored.stream()
                .mapToLong(object -> BYTES_PER_OBJECT + (long) BYTES_PER_PART * object.parts().length)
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
        return part instanceof StoredObject.Ref ref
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
                objects[number] = stored.get(number).codec().build(partsOf(number));
            }
        }

        /**
         * First makes an empty shell of each object that allows it. The others, such as records, can then refer to
         * those.
         */
        private void buildCycle(int[] numbers) {
            Map<Integer, NodeCodec.Shell> shells = new LinkedHashMap<>();
            for (int number : numbers) {
                NodeCodec.Shell shell =
                        stored.get(number).codec().allocate(stored.get(number).parts().length);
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
            // A member's hash code may depend on a set in the cycle that was filled later. Each pass mends one level.
            for (int pass = 0; pass < MAX_REFILLS && !isSettled(shells); pass++) {
                fill(shells, true);
            }
        }

        private boolean isSettled(Map<Integer, NodeCodec.Shell> shells) {
            return shells.entrySet().stream()
                    .allMatch(shell -> stored.get(shell.getKey())
                            .codec()
                            .isSettled(shell.getValue().instance()));
        }

        /** Sets and maps come last, as the hash code of a member depends on its fields. */
        private void fill(Map<Integer, NodeCodec.Shell> shells, boolean complete) {
            for (boolean hashing : new boolean[] {false, true}) {
                shells.forEach((number, shell) -> {
                    if (stored.get(number).codec().hashes(0) == hashing) {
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
            StoredObject object = stored.get(number);
            IntStream.range(0, object.parts().length)
                    .map(object::target)
                    .filter(target -> target >= 0)
                    .forEach(target -> construct(target, waiting));
            objects[number] = object.codec().build(partsOf(number));
        }

        @Nullable
        Object[] partsOf(int number) {
            @Nullable Object[] parts = stored.get(number).parts().clone();
            for (int i = 0; i < parts.length; i++) {
                parts[i] = resolve(parts[i]);
            }
            return parts;
        }

        @Nullable
        Object resolve(@Nullable Object part) {
            return part instanceof StoredObject.Ref ref
                    ? objects[ref.number()]
                    : part instanceof Leaf leaf ? leaf.codec().copy(leaf.value()) : part;
        }
    }
}
