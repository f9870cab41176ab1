package dev.weir.actuate.internal;

import dev.weir.internal.config.Names;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.limit.Decision;
import dev.weir.limit.Limit;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import dev.weir.limit.internal.model.EncodedKey;
import dev.weir.limit.internal.model.LimitDefinition;
import dev.weir.limit.internal.model.LimitPolicy;
import dev.weir.limit.internal.model.LimitSettings;
import dev.weir.limit.internal.model.LimitSpec;
import dev.weir.limit.internal.model.LimitStats.Outcome;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.registry.LimitRegistry;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What an operator can see of limits, and do to them. */
public record LimitOperations(LimitRegistry registry, RateLimiters limiters, KeyEncoder keys) {

    Json describeAll() {
        Json all = new Json();
        registry.all().forEach(limit -> all.put(limit.name(), describe(limit)));
        return all;
    }

    /** Describes a limit, with what a call of cost 1 would be told now. Redis does not know a key's tier. */
    Json peek(String name, @Nullable String typedKey, TypedLimits typed) {
        NamedLimit limit = find(name);
        List<Limit> stated = typed.parse();
        Json reply = describe(limit);
        if (typedKey == null && stated.isEmpty() && limit.policy().base() == null) {
            return reply;
        }
        RateLimiter limiter = limiter(limit, stated);
        EncodedKey key = key(typedKey);
        Json peek = budget(limiter.peek(key)).put("key", key == null ? null : key.text());
        if (stated.isEmpty()) {
            Json tiers = new Json();
            for (String tier : limit.policy().tiers().keySet()) {
                tiers.put(tier, budget(limiter.withTier(tier).peek(key)));
            }
            peek.put("tiers", tiers);
        }
        return reply.put("peek", peek);
    }

    Json reset(String name, @Nullable String typedKey, TypedLimits typed) {
        NamedLimit limit = find(name);
        if (!limit.policy().enabled()) {
            throw EndpointException.conflict("Limit '" + limit.name() + "' is disabled, so nothing was reset");
        }
        EncodedKey key = key(typedKey);
        if (!limiter(limit, typed.parse()).reset(key)) {
            throw EndpointException.unavailable(
                    "Redis is unavailable, so only this node's own count was reset. Try again when it is back");
        }
        return new Json().put("key", key == null ? null : key.text());
    }

    private NamedLimit find(String name) {
        NamedLimit limit = registry.find(name);
        if (limit == null) {
            throw EndpointException.notFound("This node knows no limit of that name. It knows "
                    + registry.all().stream().map(NamedLimit::name).toList());
        }
        return limit;
    }

    private @Nullable EncodedKey key(@Nullable String typed) {
        return typed == null ? null : new EncodedKey(keys.parse(typed));
    }

    private RateLimiter limiter(NamedLimit limit, List<Limit> stated) {
        if (stated.isEmpty()) {
            if (limit.policy().base() == null) {
                throw new IllegalArgumentException("Only code knows the rate of limit '" + limit.name()
                        + "'. Give it as rate, with capacity, algorithm and zone if the code sets them");
            }
            return limiters.get(limit.name());
        }
        LimitDefinition definition = limit.definition();
        boolean tiered = definition.settings().tier() != null
                || definition.methods().values().stream().anyMatch(settings -> settings.tier() != null);
        Limit first = tiered ? limit.tier(stated.get(0)) : stated.get(0);
        return limiters.of(limit.name(), first, stated.stream().skip(1).toArray(Limit[]::new));
    }

    private static Json budget(Decision decision) {
        Json budget = new Json().put("allowed", decision.allowed()).put("degraded", decision.degraded());
        if (decision.limit() == Long.MAX_VALUE) {
            return budget;
        }
        return budget.put("limit", decision.limit())
                .put("remaining", decision.remaining())
                .put("retryAfter", decision.retryAfter().orElse(null))
                .put("resetAfter", decision.resetAfter());
    }

    private static Json describe(NamedLimit limit) {
        LimitPolicy policy = limit.policy();
        LimitSpec base = policy.base();
        Json tiers = new Json();
        policy.tiers().forEach((name, spec) -> tiers.put(name, terms(spec)));
        Json settings = (base == null ? new Json() : terms(base))
                .put("tiers", tiers)
                .put("onRedisFailure", policy.onRedisFailure())
                .put("outbound", policy.outbound())
                .put("shadow", policy.shadow())
                .put("enabled", policy.enabled());
        Json decisions = new Json();
        for (Outcome outcome : Outcome.values()) {
            decisions.put(Names.kebab(outcome), limit.stats().of(outcome).sum());
        }
        return new Json()
                .put("settings", settings)
                .put("usedBy", uses(limit.definition()))
                .put("decisions", decisions);
    }

    private static Json terms(LimitSpec spec) {
        Json terms = new Json().put("rate", spec.rate().toString());
        if (spec.isUnlimited()) {
            return terms;
        }
        return terms.put("capacity", spec.size())
                .put("algorithm", spec.algorithm())
                .put("zone", spec.followsCalendar() ? spec.zone().getId() : null);
    }

    private static List<Json> uses(LimitDefinition limit) {
        List<Json> uses = new ArrayList<>();
        limit.methods()
                .forEach((method, settings) -> uses.add(withExpressions(new Json().put("method", method), settings)));
        LimitSettings own = limit.settings();
        if (own.paths() != null) {
            uses.add(withExpressions(new Json().put("paths", own.paths()).put("httpMethods", own.methods()), own));
        }
        return uses;
    }

    private static Json withExpressions(Json use, LimitSettings settings) {
        return use.put("key", settings.key())
                .put("cost", settings.cost())
                .put("condition", settings.condition())
                .put("tier", settings.tier())
                .put("maxWait", settings.maxWait())
                .put("finalCost", settings.finalCost())
                .put("fallbackMethod", settings.fallbackMethod());
    }
}
