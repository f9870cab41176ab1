package dev.weir.geo;

import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import org.springframework.dao.DataAccessException;
import org.springframework.data.geo.Distance;

/**
 * Named members at positions on Earth, kept in Redis until they are removed. It is thread-safe. Weir implements this
 * interface, and may add methods to it.
 *
 * <p>A member is any text of 1 to 1,024 bytes in UTF-8, such as an id. Another throws {@link IllegalArgumentException}.
 * Redis treats the Earth as a sphere, so a distance can be off by about 0.5%. Searches need Redis 6.2.
 *
 * <p>Every method blocks until Redis answers, and has no fallback: when Redis fails, it throws a
 * {@link DataAccessException}. It waits for a reply as long as {@code spring.data.redis.timeout} says, or 5 s if that
 * is unset or at its default of 60 s.
 *
 * <p>The first write stores the index's shard count. If this application is set to another, every method but
 * {@link #clear()} throws {@link IllegalStateException} and changes nothing. Each write checks the count, and reads
 * check it once a second. {@link GeoIndexes} says how to choose and to change it.
 */
public interface GeoIndex {

    /** Adds a member, or moves it. */
    void put(String member, Position position);

    /**
     * Adds or moves many members. All are checked first, so one bad row writes nothing. If Redis fails part-way, some
     * may have been written; repeating the call is safe.
     */
    void putAll(Map<String, Position> members);

    /** Removes a member, and returns whether it was there. */
    boolean remove(String member);

    /**
     * Removes every member and the stored shard count, so that the index can be filled again with another count. Stop
     * its writers first: this is not atomic.
     */
    void clear();

    /** The number of members. */
    long size();

    /** Where a member is, to within about half a metre of where it was put; empty if it is unknown. */
    Optional<Position> position(String member);

    /** A member's standard 11-character geohash, such as {@code wx4gd94yjn0}; empty if it is unknown. */
    Optional<String> geohash(String member);

    /** The great-circle distance between two members, in kilometres to four places; empty if either is unknown. */
    Optional<Distance> distance(String from, String to);

    /**
     * The members around a member, itself included. Members at one distance are ordered by name; where the limit falls
     * among them, which are kept is unspecified.
     *
     * @throws NoSuchElementException if the member is unknown
     */
    List<Nearby> near(String member, Within within);

    /** The members around a position, ordered as by {@link #near(String, Within)}. */
    List<Nearby> near(Position center, Within within);
}
