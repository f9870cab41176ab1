package dev.weir.limit.internal.api;

import dev.weir.internal.async.Continuations;
import dev.weir.internal.async.Futures;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.limit.Limit;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import dev.weir.limit.internal.engine.Admissions;
import dev.weir.limit.internal.engine.LimitEngine;
import dev.weir.limit.internal.model.LimitSpec;
import dev.weir.limit.internal.registry.LimitRegistry;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The {@link RateLimiters} bean. {@code scan} gives the Redis keys that match a pattern. */
public record DefaultRateLimiters(
        LimitRegistry registry,
        Admissions admissions,
        Supplier<LimitEngine> engine,
        KeyEncoder keys,
        Continuations continuations,
        Function<String, Stream<String>> scan)
        implements RateLimiters {

    private static final int MAX_LIMITS = 16;
    private static final int RESETS_AT_ONCE = 256;

    @Override
    public RateLimiter get(String name) {
        return new DefaultRateLimiter(admissions, engine, keys, continuations, registry.defined(name), List.of(), null);
    }

    @Override
    public RateLimiter of(String name, Limit limit, Limit... more) {
        if (more.length >= MAX_LIMITS) {
            throw new IllegalArgumentException("A limiter takes at most " + MAX_LIMITS + " limits");
        }
        List<LimitSpec> specs = new ArrayList<>(more.length + 1);
        specs.add(LimitSpec.from(limit));
        for (Limit other : more) {
            specs.add(LimitSpec.from(other));
        }
        var limiter =
                new DefaultRateLimiter(admissions, engine, keys, continuations, registry.forCode(name), specs, null);
        Set<String> segments = new HashSet<>();
        for (LimitSpec spec : specs) {
            if (!spec.isUnlimited() && !segments.add(limiter.segment(spec))) {
                throw new IllegalArgumentException("Two limits of '" + name + "' have the algorithm and period of "
                        + spec + ", so they would count under one key. Keep the stricter");
            }
        }
        return limiter;
    }

    @Override
    public void resetAll() {
        if (!registry.isWeirEnabled()) {
            return;
        }
        try (Stream<String> found = scan.apply(KeyEncoder.patternFor(registry.keyPrefix()))) {
            for (Iterator<String> each = found.iterator(); each.hasNext(); ) {
                List<CompletableFuture<Boolean>> resets = new ArrayList<>();
                while (each.hasNext() && resets.size() < RESETS_AT_ONCE) {
                    resets.add(engine.get().reset(each.next()));
                }
                if (!resets.stream().allMatch(Futures::join)) {
                    throw new IllegalStateException("Redis became unavailable, so not all limits were reset");
                }
            }
        } finally {
            engine.get().forgetLocalState();
        }
    }
}
