package dev.weir.cache.internal.codec.graph;

import dev.weir.cache.internal.codec.UnfitException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Sorts objects into groups, so that each group refers only to itself and to earlier ones. A group is one object, or
 * the objects of a cycle. This is Tarjan's search for strongly connected components, with a stack of its own.
 */
final class BuildOrder {
    /** Users' {@code equals}, {@code hashCode} and {@code toString} recurse on a value, even if Weir does not. */
    private static final int MAX_DEPTH = 1_000;

    /** Sets that share their members can take exponential time to hash, though they take few bytes. */
    private static final long MAX_HASHED = 20_000_000;

    /** Hashing that follows a cycle does its work again on each lap, until the stack overflows. */
    private static final long MAX_HASHED_PER_LAP = 100_000;

    @SuppressWarnings("ArrayRecordComponent") // Nothing changes or compares it.
    record Group(int[] numbers, boolean isCycle) {}

    private final List<Node> nodes;
    private final List<Group> groups = new ArrayList<>();
    private final int[] visitedAt;
    private final int[] reachesBackTo;
    private final int[] nextPart;
    private final Deque<Integer> ungrouped = new ArrayDeque<>();
    private int visits;

    /** 0 until an object is in a group. */
    private final int[] depth;

    /** How many objects one call of {@code hashCode} may reach. */
    private final long[] hashWork;

    private long hashed;
    private boolean metCycle;

    /** Known once a cycle was met. */
    private boolean anyHashes;

    private BuildOrder(List<Node> nodes) {
        this.nodes = nodes;
        this.visitedAt = new int[nodes.size()];
        this.reachesBackTo = new int[nodes.size()];
        this.nextPart = new int[nodes.size()];
        this.depth = new int[nodes.size()];
        this.hashWork = new long[nodes.size()];
    }

    /** Throws {@link UnfitException} if the objects are past a bound. */
    static List<Group> of(List<Node> nodes) {
        BuildOrder order = new BuildOrder(nodes);
        if (!nodes.isEmpty()) {
            order.search();
        }
        return order.groups;
    }

    private void search() {
        Deque<Integer> path = new ArrayDeque<>();
        visit(0, path);
        while (!path.isEmpty()) {
            int number = path.element();
            Node node = nodes.get(number);
            if (nextPart[number] == node.parts().length) {
                path.pop();
                if (reachesBackTo[number] == visitedAt[number]) {
                    group(number);
                }
                continue;
            }
            int target = node.target(nextPart[number]);
            if (target >= 0 && visitedAt[target] == 0) {
                visit(target, path); // This part is looked at again afterwards.
                continue;
            }
            if (target >= 0 && depth[target] == 0) {
                reachesBackTo[number] = Math.min(reachesBackTo[number], reachesBackTo[target]);
            }
            nextPart[number]++;
        }
    }

    private void visit(int number, Deque<Integer> path) {
        visitedAt[number] = ++visits;
        reachesBackTo[number] = visits;
        path.push(number);
        ungrouped.push(number);
    }

    private void group(int first) {
        IntStream.Builder members = IntStream.builder();
        int last;
        do {
            last = ungrouped.pop();
            members.add(last);
        } while (last != first);
        int[] numbers = members.build().toArray();
        boolean isCycle = false;
        int deepest = 0;
        for (int number : numbers) {
            Node node = nodes.get(number);
            long work = 1;
            long heaviest = 0;
            for (int i = 0; i < node.parts().length; i++) {
                int target = node.target(i);
                boolean earlier = target >= 0 && depth[target] > 0;
                isCycle |= target >= 0 && !earlier;
                deepest = Math.max(deepest, earlier ? depth[target] : 0);
                long partWork = earlier ? hashWork[target] : node.weight(i);
                work += partWork;
                heaviest = i > 0 ? Math.max(heaviest, partWork) : 0;
                hashed += node.codec().hashes(i) ? partWork : 0;
            }
            long repeated = node.repeats() * heaviest;
            hashed += repeated;
            hashWork[number] = node.codec().hasOwnHashCode() ? Math.min(work + repeated, MAX_HASHED + 1) : 1;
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
        groups.add(new Group(numbers, isCycle));
    }

    /** Hashing in a cycle ends at its beans and arrays, but on the way there it may follow any number of paths. */
    private void countWithinCycle(int[] numbers) {
        if (!metCycle) {
            metCycle = true;
            anyHashes = nodes.stream().anyMatch(BuildOrder::hashesAnObject);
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
                    .filter(number -> nodes.get(number).codec().hasOwnHashCode())
                    .forEach(number -> hashWork[number] = MAX_HASHED + 1);
        }
        hashed += Arrays.stream(numbers).mapToObj(nodes::get).anyMatch(BuildOrder::hashesAnObject) ? work : 0;
    }

    private static boolean hashesAnObject(Node node) {
        for (int i = 0; i < node.parts().length; i++) {
            if (node.target(i) >= 0 && node.codec().hashes(i)) {
                return true;
            }
        }
        return false;
    }

    private long workWithinCycle(int number, Set<Integer> counted, int level) {
        Node node = nodes.get(number);
        if (depth[number] == 0 && node.codec().hashesByStructure() && counted.add(number)) {
            requireDepth(level);
            long work = 1;
            long heaviest = 0;
            for (int i = 0; i < node.parts().length; i++) {
                long partWork =
                        node.target(i) < 0 ? node.weight(i) : workWithinCycle(node.target(i), counted, level + 1);
                work += partWork;
                heaviest = i > 0 ? Math.max(heaviest, partWork) : 0;
            }
            hashWork[number] = Math.min(work + node.repeats() * heaviest, MAX_HASHED + 1);
        }
        return depth[number] > 0 || node.codec().hashesByStructure() ? hashWork[number] : 1;
    }

    private static void requireDepth(int level) {
        if (level >= MAX_DEPTH) {
            throw new UnfitException("is nested more than " + MAX_DEPTH + " objects deep");
        }
    }
}
