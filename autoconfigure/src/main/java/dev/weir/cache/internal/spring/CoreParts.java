package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.codec.json.ValueCodecs;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.model.CachePolicies;
import dev.weir.cache.internal.parent.Takeover;
import dev.weir.internal.async.Continuations;

/** What Spring's caches work with. */
public record CoreParts(
        CacheRegistry registry,
        CachePolicies policies,
        ValueCodecs codecs,
        Continuations continuations,
        Takeover takeover) {}
