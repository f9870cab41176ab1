package dev.weir.history;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What was written and read, and when. It finds each read that gave a revision older than a finished write. */
final class History {

    /** What a message to another node may take, on a busy machine. */
    static final Duration MESSAGE = Duration.ofSeconds(1);

    private record Write(int node, long revision, long endedNanos, String how) {}

    private record Read(int node, boolean keepsCopies, long id, long revision, long beganNanos, String how) {}

    /** The writes that end during a fault take full effect only when it is over. */
    private record Fault(String name, long fromNanos, long overNanos) {}

    private final Map<Long, List<Write>> writes = new HashMap<>();
    private final List<Read> reads = new ArrayList<>();
    private final List<Fault> faults = new ArrayList<>();

    synchronized void wrote(int node, long id, String revision, String how) {
        writes.computeIfAbsent(id, first -> new ArrayList<>())
                .add(new Write(node, Long.parseLong(revision), System.nanoTime(), how));
    }

    /** A read begins when its transaction or its request does. */
    synchronized void read(int node, boolean keepsCopies, long id, String revision, long beganNanos, String how) {
        reads.add(new Read(node, keepsCopies, id, Long.parseLong(revision), beganNanos, how));
    }

    synchronized void fault(String name, long fromNanos, long overNanos) {
        faults.add(new Fault(name, fromNanos - MESSAGE.toNanos(), overNanos));
    }

    synchronized int reads() {
        return reads.size();
    }

    synchronized int writes() {
        return writes.values().stream().mapToInt(List::size).sum();
    }

    synchronized List<String> violations() {
        List<String> found = new ArrayList<>();
        for (Read read : reads) {
            if (read.revision < 0) {
                found.add("%s of id %d on node %d gave a value that was rolled back"
                        .formatted(read.how, read.id, read.node));
            }
            writes.getOrDefault(read.id, List.of()).stream()
                    .filter(write -> write.revision > read.revision
                            && read.revision >= 0
                            && dueNanos(write, read) < read.beganNanos)
                    .findFirst()
                    .ifPresent(write ->
                            found.add("%s of id %d on node %d gave revision %d, %d ms after %s on node %d wrote %d%s"
                                    .formatted(
                                            read.how,
                                            read.id,
                                            read.node,
                                            read.revision,
                                            (read.beganNanos - write.endedNanos) / 1_000_000,
                                            write.how,
                                            write.node,
                                            write.revision,
                                            faultDuring(write)
                                                    .map(fault -> ", during " + fault.name)
                                                    .orElse(""))));
        }
        return found;
    }

    private long dueNanos(Write write, Read read) {
        long message = read.keepsCopies && read.node != write.node ? MESSAGE.toNanos() : 0;
        return Math.max(
                write.endedNanos + message,
                faultDuring(write).map(Fault::overNanos).orElse(Long.MIN_VALUE));
    }

    private Optional<Fault> faultDuring(Write write) {
        return faults.stream()
                .filter(fault -> fault.fromNanos < write.endedNanos && write.endedNanos < fault.overNanos)
                .reduce((first, last) -> last);
    }
}
