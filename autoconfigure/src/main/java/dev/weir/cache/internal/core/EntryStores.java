package dev.weir.cache.internal.core;

import dev.weir.cache.internal.codec.ValueCodec.Encoded;
import dev.weir.cache.internal.remote.EntryStore;

/**
 * Gives a cache its store. The choice is made for each call, as a cache can be used before all its settings are read.
 */
record EntryStores(NamedCache cache, EntryStore remote, EntryStore memory) {

    EntryStore get() {
        return cache.policy().storesLocally() ? memory : remote;
    }

    EntryStore of(Encoded<?> value) {
        return value.staysLocal() ? memory : get();
    }
}
