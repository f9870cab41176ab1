package dev.weir.keyspace.internal;

import dev.weir.keyspace.BigKey;
import java.util.List;

/**
 * What a time-bounded search for big keys found.
 *
 * @param largest the largest keys measured, largest first
 * @param keys how many keys were measured
 * @param bytes the memory that they use
 * @param complete false if time ran out before every key was seen
 */
public record Survey(List<BigKey> largest, long keys, long bytes, boolean complete) {}
