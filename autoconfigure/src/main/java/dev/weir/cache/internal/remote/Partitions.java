package dev.weir.cache.internal.remote;

import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.KeyLayout;
import java.util.List;
import java.util.stream.IntStream;

/** What this node knows of the server of each partition. See {@link KeyLayout} for partitions. */
final class Partitions {

    /** The server id of a partition that this node has not used yet. */
    static final String UNUSED = "-";

    static final class Partition {
        final int number;

        /** Its version key of whole caches. */
        final String key;

        final RedisClock clock = new RedisClock();
        volatile String serverId = UNUSED;

        private Partition(int number, String key) {
            this.number = number;
            this.key = key;
        }
    }

    private final KeyLayout layout;
    private final List<Partition> all;

    Partitions(KeyLayout layout) {
        this.layout = layout;
        this.all = IntStream.rangeClosed(0, KeyLayout.WHOLE)
                .mapToObj(number -> new Partition(
                        number, layout.inPartition(layout.everything().key(), number)))
                .toList();
    }

    List<Partition> all() {
        return all;
    }

    Partition get(int number) {
        return all.get(number);
    }

    Partition of(EntryAddress address) {
        return get(layout.partitionOf(address));
    }
}
