package dev.weir.cache.internal.codec.graph;

import dev.weir.cache.internal.codec.UnfitException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Sorts objects into groups, so that each group refers only to itself and to earlier ones. A group is one object, or
 * the objects of a cycle. This is Tarjan's search for strongly connected components, with a stack of its own.
 */
final class BuildOrder {
    @SuppressWarnings("ArrayRecordComponent") // Nothing changes or compares it.
    record Group(int[] numbers, boolean isCycle) {}

    private final List<StoredObject> stored;
    private final List<Group> groups = new ArrayList<>();
    private final int[] visitedAt;
    private final int[] reachesBackTo;
    private final int[] nextPart;
    private final Deque<Integer> ungrouped = new ArrayDeque<>();
    private final boolean[] grouped;
    private final GraphLimits limits;
    private int visits;

    private BuildOrder(List<StoredObject> stored) {
        this.stored = stored;
        this.visitedAt = new int[stored.size()];
        this.reachesBackTo = new int[stored.size()];
        this.nextPart = new int[stored.size()];
        this.grouped = new boolean[stored.size()];
        this.limits = new GraphLimits(stored);
    }

    /** Throws {@link UnfitException} if the objects are past a bound. */
    static List<Group> of(List<StoredObject> stored) {
        BuildOrder order = new BuildOrder(stored);
        if (!stored.isEmpty()) {
            order.search();
        }
        return order.groups;
    }

    private void search() {
        Deque<Integer> path = new ArrayDeque<>();
        visit(0, path);
        while (!path.isEmpty()) {
            int number = path.element();
            StoredObject object = stored.get(number);
            if (nextPart[number] == object.parts().length) {
                path.pop();
                if (reachesBackTo[number] == visitedAt[number]) {
                    group(number);
                }
                continue;
            }
            int target = object.target(nextPart[number]);
            if (target >= 0 && visitedAt[target] == 0) {
                visit(target, path); // This part is looked at again afterwards.
                continue;
            }
            if (target >= 0 && !grouped[target]) {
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
            grouped[last] = true;
        } while (last != first);
        int[] numbers = members.build().toArray();
        groups.add(new Group(numbers, limits.add(numbers)));
    }
}
