package dev.weir.cache.internal.tx;

import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.remote.EntryStore;

/**
 * A put that waits for the end of its call or its transaction.
 *
 * @param entry what its own transaction reads meanwhile
 * @param writer one of {@link Writers}
 */
public record PendingPut(LocalEntry<?> entry, String writer, EntryStore.Put put) {}
