package dev.weir.cache.internal.remote;

import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/**
 * Spreads the cache over a Cluster, or over a Redis that is sharded behind one address. This is a stored format.
 *
 * <p>A script must see an entry and its versions at once, so they share a slot. One slot for everything would load one
 * shard, and lose the whole cache with it. So entries are spread over 64 partitions, by the CRC-32 of what follows
 * {@code prefix:c:}, and each partition has its own version keys. Every key of a partition ends in its hash tag, such
 * as <code>{43}</code>. The cache thus uses 64 shards at most, and a tag or a clear runs 64 scripts side by side.
 *
 * <p>Tables change with every commit, so their versions are in one partition only, and are read apart from the entry.
 *
 * <p>A Redis that is not sharded is the one partition {@link #whole}, with no hash tag. Which of the two applies can
 * change while the application runs.
 */
final class Partitions {

    /** The server id of a partition that this node has not used yet. */
    static final String UNUSED = "-";

    private static final int SHARDED = 64;
    private static final int SLOTS = 16_384;
    private static final String[] HASH_TAGS = hashTags();

    /** A partition, and what this node knows of its server. */
    static final class Partition {
        final int number;

        /** Its version key of whole caches. */
        final String key;

        final RedisClock clock = new RedisClock();
        volatile String serverId = UNUSED;

        private Partition(int number, InvalidationTarget everything) {
            this.number = number;
            this.key = keyOf(everything.key());
        }

        /** Returns one of {@link KeyLayout}'s keys as it stands in this partition. */
        String keyOf(String key) {
            return key.concat(HASH_TAGS[number]);
        }
    }

    private final KeyLayout layout;
    private final BooleanSupplier sharded;
    private final List<Partition> all;

    Partitions(KeyLayout layout, BooleanSupplier sharded) {
        this.layout = layout;
        this.sharded = sharded;
        this.all = IntStream.rangeClosed(0, SHARDED)
                .mapToObj(number -> new Partition(number, layout.everything()))
                .toList();
    }

    /** A partition's hash tag is the least number whose slot is in its 64th of the range, so shards get even shares. */
    private static String[] hashTags() {
        String[] tags = new String[SHARDED + 1];
        tags[SHARDED] = "";
        for (int number = 0, found = 0; found < SHARDED; number++) {
            String tag = "{" + number + "}";
            int partition = ClusterSlotHashUtil.calculateSlot(tag) / (SLOTS / SHARDED);
            if (tags[partition] == null) {
                tags[partition] = tag;
                found++;
            }
        }
        return tags;
    }

    /** Returns them by number, in use or not. */
    List<Partition> all() {
        return all;
    }

    Partition whole() {
        return all.get(SHARDED);
    }

    boolean isInUse(Partition partition) {
        return sharded.getAsBoolean() == (partition.number != SHARDED);
    }

    Partition of(EntryAddress address) {
        return sharded.getAsBoolean() ? whenSharded(address.key()) : whole();
    }

    /** Returns those that hold a target: one for an entry or a table, and all for any other version. */
    List<Partition> of(InvalidationTarget target) {
        if (!sharded.getAsBoolean()) {
            return List.of(whole());
        }
        return target.isEntry() || layout.isTable(target)
                ? List.of(whenSharded(target.key()))
                : all.subList(0, SHARDED);
    }

    Partition whenSharded(String key) {
        CRC32 checksum = new CRC32();
        checksum.update(layout.afterPrefix(key).getBytes(StandardCharsets.US_ASCII));
        return all.get((int) (checksum.getValue() % SHARDED));
    }

    /** Returns the keys that a script gets for an entry: its own, then its version keys. */
    List<String> keysOf(EntryAddress address) {
        List<String> keys = layout.keys(address);
        keys.replaceAll(of(address)::keyOf);
        return keys;
    }

    /** Returns keys of two slots that lie far apart, with which a sharded Redis refuses any script. */
    List<String> keysOfTwoShards() {
        return List.of(all.get(0).key, all.get(SHARDED - 1).key);
    }
}
