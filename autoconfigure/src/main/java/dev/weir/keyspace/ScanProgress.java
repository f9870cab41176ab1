package dev.weir.keyspace;

/** How far a search for big keys has come. Weir implements this interface, and may add methods to it. */
public interface ScanProgress {

    /** The pages fetched so far, empty ones included. */
    long pages();

    /** The matching keys measured so far. A key that Redis returned twice counts twice. */
    long keys();

    /** The memory that those keys use, in bytes. */
    long bytes();
}
