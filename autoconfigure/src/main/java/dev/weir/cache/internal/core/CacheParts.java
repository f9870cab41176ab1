package dev.weir.cache.internal.core;

/** What the lookups of one typed cache work with. */
record CacheParts<V>(
        NamedCache cache,
        EntryReader<V> reader,
        EntryWriter<V> writer,
        LoadRunner runner,
        Refresher refresher,
        Verifier verifier) {}
