package dev.weir.keyspace;

/** A key and its size. Weir implements this interface, and may add methods to it. */
public interface BigKey {

    /** The key's full name. */
    String key();

    /** What {@code TYPE} says: {@code string}, {@code list}, {@code set}, {@code zset}, {@code hash} and so on. */
    String type();

    /**
     * The bytes of a string or the elements of a collection, as in {@code redis-cli --bigkeys}; 0 for a module's type.
     */
    long length();

    /** The memory that key and value use, by {@code MEMORY USAGE}, which estimates a large collection from samples. */
    long bytes();
}
