package dev.weir.cache.internal.codec.graph;

import dev.weir.cache.internal.codec.UnfitException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Refuses a graph that is too deep or would take too long to hash, before any of its objects is built. */
final class GraphLimits {
    /** Users' {@code equals}, {@code hashCode} and {@code toString} recurse on a value, even if Weir does not. */
    private static final int MAX_DEPTH = 1_000;

    /** Sets that share their members can take exponential time to hash, though they take few bytes. */
    private static final long MAX_HASHED = 20_000_000;

    /** Hashing that follows a cycle does its work again on each lap, until the stack overflows. */
    private static final long MAX_HASHED_PER_LAP = 100_000;

    private final List<StoredObject> stored;

    /** 0 until an object has been added. */
    private final int[] depth;

    /** How many objects one call of {@code hashCode} may reach. */
    private final long[] hashWork;

    private long hashed;
    private boolean metCycle;

    /** Whether any object hashes another. It is worked out at the first cycle. */
    private boolean anyHashes;

    GraphLimits(List<StoredObject> stored) {
        this.stored = stored;
        this.depth = new int[stored.size()];
        this.hashWork = new long[stored.size()];
    }

    /**
     * Counts a group of objects that refer only to each other and to earlier groups, and returns whether they are a
     * cycle. Throws {@link UnfitException} past a bound.
     */
    boolean add(int[] numbers) {
        boolean isCycle = false;
        int deepest = 0;
        for (int number : numbers) {
            StoredObject object = stored.get(number);
            long work = 1;
            long heaviest = 0;
            for (int i = 0; i < object.parts().length; i++) {
                int target = object.target(i);
                boolean earlier = target >= 0 && depth[target] > 0;
                isCycle |= target >= 0 && !earlier;
                deepest = Math.max(deepest, earlier ? depth[target] : 0);
                long partWork = earlier ? hashWork[target] : object.weight(i);
                work += partWork;
                heaviest = i > 0 ? Math.max(heaviest, partWork) : 0;
                hashed += object.codec().hashes(i) ? partWork : 0;
            }
            long repeated = object.repeats() * heaviest;
            hashed += repeated;
            hashWork[number] = object.codec().hasOwnHashCode() ? Math.min(work + repeated, MAX_HASHED + 1) : 1;
        }
        if (isCycle) {
            countWithinCycle(numbers);
        }
        requireDepth(deepest);
        if (hashed > MAX_HASHED) {
            throw new UnfitException("would take more than " + MAX_HASHED + " steps to hash its members");
        }
        for (int number : numbers) {
            depth[number] = deepest + 1;
        }
        return isCycle;
    }

    /** Hashing in a cycle ends at its beans and arrays, but on the way there it may follow any number of paths. */
    private void countWithinCycle(int[] numbers) {
        if (!metCycle) {
            metCycle = true;
            anyHashes = stored.stream().anyMatch(GraphLimits::hashesAnObject);
        }
        if (!anyHashes) {
            return;
        }
        Set<Integer> counted = new HashSet<>();
        long work = Arrays.stream(numbers)
                .mapToLong(number -> workWithinCycle(number, counted, 0))
                .sum();
        if (Arrays.stream(numbers).anyMatch(number -> hashWork[number] > MAX_HASHED_PER_LAP)) {
            work = MAX_HASHED + 1;
            Arrays.stream(numbers)
                    .filter(number -> stored.get(number).codec().hasOwnHashCode())
                    .forEach(number -> hashWork[number] = MAX_HASHED + 1);
        }
        hashed += Arrays.stream(numbers).mapToObj(stored::get).anyMatch(GraphLimits::hashesAnObject) ? work : 0;
    }

    private static boolean hashesAnObject(StoredObject object) {
        for (int i = 0; i < object.parts().length; i++) {
            if (object.target(i) >= 0 && object.codec().hashes(i)) {
                return true;
            }
        }
        return false;
    }

    private long workWithinCycle(int number, Set<Integer> counted, int level) {
        StoredObject object = stored.get(number);
        if (depth[number] == 0 && object.codec().hashesByStructure() && counted.add(number)) {
            requireDepth(level);
            long work = 1;
            long heaviest = 0;
            for (int i = 0; i < object.parts().length; i++) {
                long partWork =
                        object.target(i) < 0 ? object.weight(i) : workWithinCycle(object.target(i), counted, level + 1);
                work += partWork;
                heaviest = i > 0 ? Math.max(heaviest, partWork) : 0;
            }
            hashWork[number] = Math.min(work + object.repeats() * heaviest, MAX_HASHED + 1);
        }
        return depth[number] > 0 || object.codec().hashesByStructure() ? hashWork[number] : 1;
    }

    private static void requireDepth(int level) {
        if (level >= MAX_DEPTH) {
            throw new UnfitException("is nested more than " + MAX_DEPTH + " objects deep");
        }
    }
}
