package dev.weir.geo.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * Where an index lives in Redis. Geo data never expires, so this is a stored format and must not change:
 *
 * <pre>
 * prefix:g:name:shards   string       the shard count n, in decimal
 * prefix:g:name:i        sorted set   the members whose CRC-32, over UTF-8, is i modulo n, as GEOADD stores them
 * </pre>
 *
 * The name is in lower case, with only its letters and digits. The keys have no hash tag, so that Cluster spreads them
 * over its nodes.
 */
final class Layout {

    private static final int MAX_MEMBER_BYTES = 1024;

    private final String base;
    private final List<byte[]> shards;

    Layout(String prefix, String canonicalName, int shards) {
        this.base = prefix + ":g:" + canonicalName + ":";
        this.shards = shardKeys(shards);
    }

    /** A member as Redis holds it. */
    static byte[] member(@Nullable String member) {
        if (member == null || member.isEmpty()) {
            throw new IllegalArgumentException("A geo member must not be null or empty.");
        }
        byte[] bytes = member.getBytes(UTF_8);
        if (bytes.length > MAX_MEMBER_BYTES) {
            throw new IllegalArgumentException("A geo member can be at most " + MAX_MEMBER_BYTES
                    + " bytes in UTF-8, but one is " + bytes.length + ". Use an id as the member.");
        }
        if (!new String(bytes, UTF_8).equals(member)) {
            throw new IllegalArgumentException(
                    "A geo member holds half of a surrogate pair, which UTF-8 cannot store. Was the text cut short?");
        }
        return bytes;
    }

    byte[] countKey() {
        return (base + "shards").getBytes(UTF_8);
    }

    List<byte[]> shardKeys() {
        return shards;
    }

    /** The keys that this index would have with another shard count. */
    List<byte[]> shardKeys(int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> (base + i).getBytes(UTF_8))
                .toList();
    }

    int shardOf(byte[] member) {
        CRC32 crc = new CRC32();
        crc.update(member);
        return (int) (crc.getValue() % shards.size());
    }

    byte[] keyOf(byte[] member) {
        return shards.get(shardOf(member));
    }
}
