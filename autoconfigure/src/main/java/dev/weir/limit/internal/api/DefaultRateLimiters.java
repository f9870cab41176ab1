package dev.weir.limit.internal.api;

import dev.weir.Caller;
import dev.weir.internal.aop.Call;
import dev.weir.internal.async.Continuations;
import dev.weir.internal.async.Futures;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.limit.Admission;
import dev.weir.limit.Limit;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import dev.weir.limit.internal.admission.CallerLimits;
import dev.weir.limit.internal.admission.DefaultAdmission;
import dev.weir.limit.internal.admission.UnreleasedDecisions;
import dev.weir.limit.internal.engine.Admissions;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.rate.LimitSpec;
import dev.weir.limit.internal.rate.LimitTerms;
import dev.weir.limit.internal.registry.LimitControls;
import dev.weir.limit.internal.registry.LimitRegistry;
import dev.weir.limit.internal.registry.LimitRule;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.util.Assert;

/** The {@link RateLimiters} bean. {@code scan} gives the Redis keys that match a pattern. */
public record DefaultRateLimiters(
        LimitRegistry registry,
        Admissions admissions,
        LimitControls controls,
        KeyEncoder keys,
        Continuations continuations,
        UnreleasedDecisions unreleased,
        CallerLimits callerLimits,
        Function<String, Stream<String>> scan)
        implements RateLimiters {

    private static final int MAX_LIMITS = 16;

    @Override
    public RateLimiter get(String name) {
        return new DefaultRateLimiter(
                admissions, controls, keys, continuations, unreleased, registry.defined(name), List.of(), null);
    }

    @Override
    public RateLimiter of(String name, Limit limit, Limit... more) {
        if (more.length >= MAX_LIMITS) {
            throw new IllegalArgumentException("A limiter takes at most " + MAX_LIMITS + " limits");
        }
        List<LimitSpec> specs = LimitTerms.from(limit).specs();
        if (more.length > 0) {
            List<LimitSpec> all = new ArrayList<>(specs);
            for (Limit other : more) {
                all.addAll(LimitTerms.from(other).specs());
            }
            specs = keptApart(name, all);
        }
        NamedLimit named = registry.forCode(name);
        named.noteGivenByCode(specs);
        return new DefaultRateLimiter(admissions, controls, keys, continuations, unreleased, named, specs, null);
    }

    /** Adds the period to a bucket's Redis key where two buckets would otherwise share one. */
    private static List<LimitSpec> keptApart(String name, List<LimitSpec> specs) {
        List<LimitSpec> apart = new ArrayList<>(specs.size());
        Set<String> segments = new HashSet<>();
        for (LimitSpec spec : specs) {
            long alike = specs.stream()
                    .filter(other -> !other.isUnlimited() && other.algorithm() == spec.algorithm())
                    .count();
            LimitSpec own = alike > 1 && spec.isBucket() ? spec.withPeriodInKey() : spec;
            if (!own.isUnlimited() && !segments.add(own.keySegment())) {
                throw new IllegalArgumentException("Two limits of '" + name + "' have the algorithm and period of "
                        + spec + ", so they would count under one key. Keep the stricter");
            }
            apart.add(own);
        }
        return apart;
    }

    @Override
    public Admission admit(Caller caller, String... names) {
        return callerLimits.admitBlocking(calls(caller, names)).orThrow();
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The callback completes the answer.
    public CompletableFuture<Admission> admitAsync(Caller caller, String... names) {
        CompletableFuture<DefaultAdmission> decided = callerLimits.admit(calls(caller, names), continuations.capture());
        CompletableFuture<Admission> answer = Futures.cancelling(new CompletableFuture<>(), decided);
        decided.whenComplete((admission, failure) -> {
            if (failure != null || !admission.decision().allowed()) {
                answer.completeExceptionally(
                        failure != null ? failure : admission.decision().toException());
            } else if (!answer.complete(admission)) {
                admission.finish(null, new CancellationException());
            }
        });
        return answer;
    }

    private Map<LimitRule, Call> calls(Caller caller, String... names) {
        Assert.notEmpty(names, "Name at least one limit");
        return callerLimits.calls(
                caller, Stream.of(names).map(registry::defined).toList());
    }

    @Override
    public void resetAll() {
        if (registry.isWeirEnabled()) {
            controls.resetAll(() -> scan.apply(KeyEncoder.patternFor(registry.keyPrefix())));
        }
    }
}
