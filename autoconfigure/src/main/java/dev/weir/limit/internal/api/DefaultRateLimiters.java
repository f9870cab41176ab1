package dev.weir.limit.internal.api;

import dev.weir.Caller;
import dev.weir.internal.aop.Call;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.limit.Admission;
import dev.weir.limit.Limit;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import dev.weir.limit.internal.admission.CallServices;
import dev.weir.limit.internal.admission.CallerLimits;
import dev.weir.limit.internal.admission.DefaultAdmission;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.rate.LimitSpec;
import dev.weir.limit.internal.rate.LimitTerms;
import dev.weir.limit.internal.registry.LimitRegistry;
import dev.weir.limit.internal.registry.LimitRule;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.util.Assert;

/** The {@link RateLimiters} bean. {@code scan} gives the Redis keys that match a pattern. */
public record DefaultRateLimiters(
        LimitRegistry registry, CallServices services, CallerLimits callerLimits, Function<String, Stream<String>> scan)
        implements RateLimiters {

    private static final int MAX_LIMITS = 16;

    @Override
    public RateLimiter get(String name) {
        return new DefaultRateLimiter(services, registry.defined(name), List.of(), null);
    }

    @Override
    public RateLimiter of(String name, Limit limit, Limit... more) {
        if (more.length >= MAX_LIMITS) {
            throw new IllegalArgumentException("A limiter takes at most " + MAX_LIMITS + " limits");
        }
        List<LimitSpec> specs = more.length == 0
                ? LimitTerms.from(limit).specs()
                : LimitTerms.together(
                        name, Stream.concat(Stream.of(limit), Stream.of(more)).toList());
        NamedLimit named = registry.forCode(name);
        named.noteGivenByCode(specs);
        return new DefaultRateLimiter(services, named, specs, null);
    }

    @Override
    public Admission admit(Caller caller, String... names) {
        return callerLimits.admitBlocking(calls(caller, names));
    }

    @Override
    public CompletableFuture<Admission> admitAsync(Caller caller, String... names) {
        return callerLimits.admit(calls(caller, names), services.continuations().capture(), DefaultAdmission::orThrow);
    }

    private Map<LimitRule, Call> calls(Caller caller, String... names) {
        Assert.notEmpty(names, "Name at least one limit");
        return callerLimits.calls(
                caller, Stream.of(names).map(registry::defined).toList());
    }

    @Override
    public void resetAll() {
        if (registry.isWeirEnabled()) {
            services.controls().resetAll(() -> scan.apply(KeyEncoder.patternFor(registry.keyPrefix())));
        }
    }
}
