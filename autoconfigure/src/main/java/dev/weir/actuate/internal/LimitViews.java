package dev.weir.actuate.internal;

import dev.weir.internal.config.Durations;
import dev.weir.internal.config.Names;
import dev.weir.limit.Decision;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.model.EncodedKey;
import dev.weir.limit.internal.model.LimitDefinition;
import dev.weir.limit.internal.model.LimitPolicy;
import dev.weir.limit.internal.model.LimitSettings;
import dev.weir.limit.internal.model.LimitStats.Outcome;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.model.Overrides;
import dev.weir.limit.internal.rate.Ban;
import dev.weir.limit.internal.rate.LimitSpec;
import dev.weir.limit.internal.rate.LimitTerms;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A limit's settings, overrides and counts as JSON, from this node's own state. */
final class LimitViews {

    private static final int MOST_REFUSED_KEYS = 10;

    private LimitViews() {}

    static Json describe(NamedLimit limit) {
        LimitPolicy policy = limit.policy();
        LimitTerms base = policy.base();
        Json tiers = new Json();
        policy.tiers().forEach((name, tier) -> tiers.put(name, terms(tier.terms())));
        Json settings = (base == null ? new Json() : terms(base))
                .put("tiers", tiers)
                .put("ban", ban(policy.ban()))
                .put(
                        "prefetch",
                        policy.prefetchMicros() == 0 ? null : Durations.ofMicrosRoundedUp(policy.prefetchMicros()))
                .put("onRedisFailure", policy.onRedisFailure())
                .put("outbound", policy.outbound())
                .put("shadow", policy.shadow())
                .put("enabled", policy.enabled());
        Json decisions = new Json();
        for (Outcome outcome : Outcome.values()) {
            decisions.put(Names.kebab(outcome), limit.stats().count(outcome));
        }
        return new Json()
                .put("settings", settings)
                .put("rateInCode", rateInCode(limit))
                .put("overrides", unlessEmpty(overrides(limit)))
                .put("usedBy", uses(limit.definition()))
                .put("decisions", decisions);
    }

    /**
     * Returns what code first gave {@code RateLimiters.of}, as the parameters that a peek, a block and a reset take.
     */
    private static @Nullable Json rateInCode(NamedLimit limit) {
        List<LimitSpec> rates =
                limit.firstGivenByCode().stream().filter(LimitSpec::isMetered).toList();
        return rates.isEmpty()
                ? null
                : withGivenTerms(new Json(), new LimitTerms(rates.get(0), null))
                        .put(
                                "rate",
                                rates.stream()
                                        .map(spec -> spec.rate().toString())
                                        .collect(Collectors.joining(",")));
    }

    static @Nullable List<Json> mostRefused(NamedLimit limit) {
        return unlessEmpty(limit.stats().mostRefused.top(MOST_REFUSED_KEYS).stream()
                .map(refused -> ofKey(refused.getKey()).put("refusals", refused.getValue()))
                .toList());
    }

    /** Takes the microseconds until each key's block ends, and lists the longest first. */
    static @Nullable List<Json> blocked(NamedLimit limit, Map<String, Long> blocks) {
        return unlessEmpty(blocks.entrySet().stream()
                .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
                .map(block -> ofKey(limit.storedKey(block.getKey()))
                        .put("endsAfter", Durations.ofMicrosRoundedUp(block.getValue())))
                .toList());
    }

    static List<Json> overrides(NamedLimit limit) {
        Overrides overrides = limit.overrides();
        List<Json> live = new ArrayList<>();
        if (overrides != null) {
            Comparator<String> wholeLimitFirst = Comparator.comparing(key -> key.replace(Overrides.EVERY_KEY, " "));
            overrides.byKey().keySet().stream().sorted(wholeLimitFirst).forEach(key -> {
                var entry = Objects.requireNonNull(overrides.byKey().get(key));
                long timeLeft = overrides.timeLeft(entry);
                if (timeLeft > 0) {
                    live.add(withGivenTerms(ofKey(limit.storedKey(key)), entry.terms())
                            .put("expiresAfter", Durations.ofMicrosRoundedUp(timeLeft)));
                }
            });
        }
        return live;
    }

    static Json budget(Decision decision) {
        Json budget = new Json()
                .put("allowed", decision.allowed())
                .put("degraded", decision.degraded())
                .put("blocked", decision.blocked() ? true : null)
                .put("retryAfter", decision.retryAfter().orElse(null));
        if (decision.unlimited()) {
            return budget;
        }
        for (LimitResult result : decision instanceof CallDecision made ? made.results() : List.<LimitResult>of()) {
            if (result.request().spec().isConcurrent()) {
                budget.put("concurrentRemaining", result.remaining());
            }
        }
        return budget.put("limit", decision.limit())
                .put("remaining", decision.remaining())
                .put("resetAfter", decision.resetAfter());
    }

    static Json ofKey(String key) {
        return key.equals(Overrides.EVERY_KEY)
                ? new Json().put("all", true)
                : new Json().put("key", key.equals(EncodedKey.NO_KEY) ? null : key);
    }

    private static Json terms(LimitTerms terms) {
        LimitSpec rate = terms.rate();
        Json json = new Json().put("rate", rate == null ? null : rate.rate().toString());
        if (rate != null && rate.isMetered()) {
            json.put("capacity", rate.size())
                    .put("algorithm", rate.algorithm())
                    .put("zone", rate.followsCalendar() ? rate.zone().getId() : null);
        }
        return json.put("concurrent", concurrent(terms));
    }

    /** What an override leaves unset comes from the tier that it replaces, so only what it sets is shown. */
    private static Json withGivenTerms(Json json, LimitTerms terms) {
        LimitSpec rate = terms.rate();
        if (rate != null) {
            json.put("rate", rate.rate().toString())
                    .put("capacity", rate.givenCapacity())
                    .put("algorithm", rate.givenAlgorithm())
                    .put("zone", Objects.toString(rate.givenZone(), null));
        }
        return json.put("concurrent", concurrent(terms));
    }

    private static @Nullable Object concurrent(LimitTerms terms) {
        LimitSpec bound = terms.concurrent();
        return bound == null ? null : bound.isUnlimited() ? "unlimited" : bound.size();
    }

    private static @Nullable Json ban(@Nullable Ban ban) {
        return ban == null
                ? null
                : new Json()
                        .put("after", ban.after().toString())
                        .put("duration", Durations.ofMicrosRoundedUp(ban.durationMicros()));
    }

    private static List<Json> uses(LimitDefinition limit) {
        List<Json> uses = new ArrayList<>();
        limit.methods()
                .forEach((method, settings) -> uses.add(withExpressions(new Json().put("method", method), settings)));
        LimitSettings own = limit.settings();
        if (own.selectsRequests()) {
            Json paths = new Json()
                    .put("paths", own.paths())
                    .put("routes", own.routes())
                    .put("urls", own.urls())
                    .put("excludePaths", own.excludePaths())
                    .put("httpMethods", own.methods())
                    .put("stage", own.stage());
            uses.add(withExpressions(paths, own));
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
                .put("itemCost", settings.itemCost())
                .put("fallbackMethod", settings.fallbackMethod());
    }

    private static @Nullable List<Json> unlessEmpty(List<Json> list) {
        return list.isEmpty() ? null : list;
    }
}
