package dev.weir.keyspace;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.springframework.dao.DataAccessException;

/**
 * Walks the application's Redis a page at a time, so that it stays responsive; {@code KEYS} is never sent. Inject this
 * bean. It is immutable and thread-safe. Weir implements this interface, and may add methods to it.
 *
 * <pre>{@code
 * keyspace.scan("session:*").forEach(System.out::println);
 * keyspace.withPause(Duration.ofMillis(10)).bigKeys("*", 20);
 * }</pre>
 *
 * <p>A pattern is a Redis glob ({@code *}, {@code ?}, {@code [a-z]}, {@code \} to escape) over the whole name: Weir's
 * key prefix is not added. What exists from the start of a scan to its end is returned. What is added or removed
 * meanwhile may or may not be, and on a Cluster a key that moves to another shard can be missed. Text that is not UTF-8
 * comes back with {@code \xNN} escapes.
 *
 * <p>Streams are lazy, block while they fetch, and need no closing. A Redis failure is thrown from the stream as a
 * {@link DataAccessException}. A page may take as long as {@code spring.data.redis.timeout} says, or 5 s if that is
 * unset or at its default of 60 s.
 *
 * <p>It uses the application's own Lettuce {@code RedisConnectionFactory} or, beside Jedis or Redisson, a connection of
 * Weir's. It asks only primaries, whatever {@code spring.data.redis.lettuce.read-from} says. It connects on first use,
 * and {@code weir.enabled=false} does not affect it. The {@code with} methods leave the bean as it was.
 */
public interface Keyspace {

    /** The keys that match, from the one server or from every shard of a Cluster. */
    Stream<String> scan(String pattern);

    /** The fields of a hash that match, with their values. Empty if there is no such key. */
    Stream<Map.Entry<String, String>> scanHash(String key, String pattern);

    /** The members of a set that match. Empty if there is no such key. */
    Stream<String> scanSet(String key, String pattern);

    /** The members of a sorted set that match, with their scores, in no order. Empty if there is no such key. */
    Stream<Map.Entry<String, Double>> scanSortedSet(String key, String pattern);

    /**
     * The {@code n} matching keys that use the most memory, largest first. Holds only those and one page in memory.
     * A page costs three round trips. It needs {@code MEMORY USAGE}, which some hosted services disable.
     *
     * @throws IllegalArgumentException unless {@code n} is from 1 to 100,000
     */
    List<BigKey> bigKeys(String pattern, int n);

    /**
     * As {@link #bigKeys(String, int)}, telling {@code progress} after each page, on the calling thread. An exception
     * from it ends the scan.
     */
    List<BigKey> bigKeys(String pattern, int n, Consumer<ScanProgress> progress);

    /**
     * A keyspace that has Redis examine about this many elements per page, matching or not. The default is 1,000.
     *
     * @throws IllegalArgumentException unless the size is from 1 to 100,000
     */
    Keyspace withPageSize(int size);

    /**
     * A keyspace that sleeps this long between pages, empty ones included. The default is no pause.
     *
     * @throws IllegalArgumentException if the pause is negative or longer than an hour
     */
    Keyspace withPause(Duration pause);

    /**
     * A keyspace whose scans may return an element more than once, as Redis does when a table shrinks. By default a
     * scan drops such repeats by remembering its last 200,000 names, at about 100 bytes of heap each. That catches them
     * all, unless a longer scan sees its table lose nearly all its elements at once.
     */
    Keyspace withRepeats();
}
