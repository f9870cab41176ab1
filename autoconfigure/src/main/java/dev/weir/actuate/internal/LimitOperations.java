package dev.weir.actuate.internal;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.actuate.internal.nodes.CountTable;
import dev.weir.internal.async.Futures;
import dev.weir.internal.config.Durations;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.internal.stats.Change;
import dev.weir.internal.stats.Change.Action;
import dev.weir.internal.stats.ChangeLog;
import dev.weir.limit.Limit;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import dev.weir.limit.internal.engine.LimitEngine;
import dev.weir.limit.internal.model.EncodedKey;
import dev.weir.limit.internal.model.LimitDefinition;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.model.Overrides;
import dev.weir.limit.internal.rate.LimitSpec;
import dev.weir.limit.internal.rate.LimitTerms;
import dev.weir.limit.internal.registry.LimitRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What an operator can see of limits, and do to them. */
public record LimitOperations(
        LimitRegistry registry,
        RateLimiters limiters,
        LimitEngine engine,
        KeyEncoder keys,
        NodeViews nodes,
        ChangeLog changes) {

    private static final String WHOLE_LIMIT = "all=true, for the whole limit";

    Json describeAll() {
        Json all = new Json();
        registry.all().forEach(limit -> all.put(limit.name(), LimitViews.describe(limit)));
        return all;
    }

    /** Describes a limit, with what a call of cost 1 would be told now. Redis does not know a key's tier. */
    Json peek(String name, @Nullable String typedKey, StatedLimits typed) {
        List<Limit> stated = typed.parse();
        NamedLimit known = typedKey == null ? registry.find(name) : find(name);
        CompletableFuture<Map<String, Long>> blocks =
                known == null ? completedFuture(Map.of()) : engine.blocks(known).exceptionally(failure -> Map.of());
        NodeViews.Answers answers = nodes.ask(CountTable.LIMITS.subjectOf(known == null ? name : known.name()));
        if (known == null && answers.knows(CountTable.LIMITS)) {
            return new Json().put("allNodes", nodes.limit(name, answers));
        }
        NamedLimit limit = find(name);
        Json reply = LimitViews.describe(limit)
                .put("mostRefused", LimitViews.mostRefused(limit))
                .put("allNodes", nodes.limit(name, answers));
        if (typedKey == null && stated.isEmpty() && !registry.isDefined(limit)) {
            return reply.put("blocked", LimitViews.blocked(limit, Futures.join(blocks)));
        }
        RateLimiter limiter = limiter(limit, stated);
        EncodedKey key = key(typedKey);
        Json peek = LimitViews.budget(limiter.peek(key)).put("key", shown(limit, key));
        if (typedKey != null) {
            peek.putAll(peekOtherReadings(limit, limiter, typedKey));
        }
        if (stated.isEmpty()) {
            Json tiers = new Json();
            for (String tier : limit.policy().tiers().keySet()) {
                tiers.put(tier, LimitViews.budget(limiter.withTier(tier).peek(key)));
            }
            peek.put("tiers", tiers);
        }
        return reply.put("blocked", LimitViews.blocked(limit, Futures.join(blocks)))
                .put("peek", peek);
    }

    private Json peekOtherReadings(NamedLimit limit, RateLimiter limiter, String typedKey) {
        Json budgets = new Json();
        List<Json> others = new ArrayList<>();
        for (EncodedKey key : readings(typedKey).stream().skip(1).toList()) {
            Json budget = LimitViews.budget(limiter.peek(key));
            if (keys.encode(typedKey).equals(textOf(key))) {
                budgets.put("asText", budget);
            } else {
                others.add(budget.put("key", shown(limit, key)));
            }
        }
        return budgets.put("otherKeys", others.isEmpty() ? null : others);
    }

    Json reset(String name, @Nullable String typedKey, StatedLimits typed) {
        NamedLimit limit = findActive(name);
        EncodedKey key = key(typedKey);
        RateLimiter stated = limiter(limit, typed.parse());
        // A stated algorithm or window that is wrong names another Redis key, so the one that code has used is reset
        // too.
        List<Limit> inCode = limit.firstGivenByCode().stream()
                .filter(LimitSpec::isMetered)
                .<Limit>map(rate -> new LimitTerms(rate, null))
                .toList();
        boolean reached = forEachReading(
                typedKey,
                each -> stated.reset(each)
                        && (inCode.isEmpty() || limiter(limit, inCode).reset(each)));
        log(
                limit.change(Action.RESET, textOf(key), ""),
                reached,
                "this node's own count was reset, and the one in Redis may be");
        return new Json().put("key", shown(limit, key));
    }

    Json block(String name, @Nullable String typedKey, boolean shared, StatedLimits typed, @Nullable String duration) {
        NamedLimit limit = findActive(name);
        EncodedKey key = key(typedKey);
        if (limit.policy().shadow() && LimitViews.overrides(limit).isEmpty()) {
            throw EndpointException.conflict(
                    "Limit '" + limit.name() + "' is in shadow, so a block would refuse nothing");
        }
        requireKeyOr(typedKey, shared, "shared=true, for the calls that have no key");
        Duration length = required("duration", duration);
        RateLimiter limiter = limiter(limit, typed.parse());
        Change.What block = limit.change(Action.BLOCK, textOf(key), "for " + Durations.format(length));
        boolean reached = forEachReading(typedKey, each -> limiter.block(each, length));
        log(block, reached, "this node blocks the key, and the others may");
        return new Json().put("key", shown(limit, key)).put("duration", length);
    }

    Json override(String name, @Nullable String typedKey, boolean all, Limit given, @Nullable String ttl) {
        NamedLimit limit = find(name);
        requireKeyOr(typedKey, all, WHOLE_LIMIT);
        Duration life = required("ttl", ttl);
        RateLimiter limiter = forOverrides(limit, given);
        Overrides before = limit.overrides();
        try {
            boolean reached = all
                    ? limiter.override(given, life)
                    : forEachReading(typedKey, key -> limiter.override(key, given, life));
            String terms = LimitTerms.from(given).asGiven() + " for " + Durations.format(life);
            return overridden(limit, limit.change(Action.OVERRIDE, keyOrAll(typedKey), terms), reached);
        } catch (IllegalStateException tooMany) {
            // The first readings may have taken the last places.
            readings(typedKey).stream()
                    .filter(key ->
                            key != null && (before == null || !before.byKey().containsKey(limit.storedKey(key.text()))))
                    .forEach(limiter::removeOverride);
            throw EndpointException.conflict(String.valueOf(tooMany.getMessage()));
        }
    }

    Json removeOverride(String name, @Nullable String typedKey, boolean all) {
        NamedLimit limit = find(name);
        requireKeyOr(typedKey, all, WHOLE_LIMIT);
        RateLimiter limiter = forOverrides(limit, Limit.of("unlimited"));
        boolean reached = all ? limiter.removeOverride() : forEachReading(typedKey, limiter::removeOverride);
        return overridden(limit, limit.change(Action.REMOVE_OVERRIDE, keyOrAll(typedKey), ""), reached);
    }

    /** Logs a change, and ends the operation if Redis has not confirmed it. */
    private void log(Change.What what, boolean reachedRedis, String otherwise) {
        changes.addByOperator(what, Change.Outcome.of(reachedRedis));
        if (!reachedRedis) {
            throw EndpointException.unavailable(
                    "Redis is unavailable, so the outcome is unknown: " + otherwise + ". Look again when it is back");
        }
    }

    private String keyOrAll(@Nullable String typedKey) {
        return typedKey == null ? Overrides.EVERY_KEY : keys.parse(typedKey);
    }

    private static @Nullable String textOf(@Nullable EncodedKey key) {
        return key == null ? null : key.text();
    }

    /** Where only code knows the limit, an override is checked against nothing but itself. */
    private RateLimiter forOverrides(NamedLimit limit, Limit given) {
        return registry.isDefined(limit) ? limiters.get(limit.name()) : limiters.of(limit.name(), given);
    }

    private Json overridden(NamedLimit limit, Change.What what, boolean reached) {
        log(what, reached, "the change may still take effect");
        return new Json().put("overrides", LimitViews.overrides(limit));
    }

    /** The actuator passes over a parameter that is misspelled, and that must not change the limit for everybody. */
    private static void requireKeyOr(@Nullable String typedKey, boolean instead, String alternative) {
        if (instead == (typedKey != null)) {
            throw new IllegalArgumentException("Give either key, for one caller, or " + alternative);
        }
    }

    private static Duration required(String parameter, @Nullable String typed) {
        Duration duration = typed == null || typed.isBlank() ? Duration.ZERO : Durations.parse(typed);
        if (duration.isZero()) {
            throw new IllegalArgumentException("This always expires, so give a " + parameter + " such as 30m");
        }
        return duration;
    }

    private NamedLimit findActive(String name) {
        NamedLimit limit = find(name);
        if (!limit.isActive()) {
            throw EndpointException.conflict("Limit '" + limit.name() + "' is disabled, so nothing was changed");
        }
        return limit;
    }

    private NamedLimit find(String name) {
        NamedLimit limit = registry.find(name);
        if (limit == null) {
            throw EndpointException.notFound("This node knows no limit of that name. It knows "
                    + registry.all().stream().map(NamedLimit::name).toList());
        }
        return limit;
    }

    private static @Nullable String shown(NamedLimit limit, @Nullable EncodedKey key) {
        return key == null ? null : limit.storedKey(key.text());
    }

    private @Nullable EncodedKey key(@Nullable String typed) {
        return typed == null ? null : new EncodedKey(keys.parse(typed));
    }

    /** Returns each key that the operator may mean, the one as typed first. See {@link WeirEndpoint} for the rules. */
    private List<@Nullable EncodedKey> readings(@Nullable String typed) {
        if (typed == null) {
            return Collections.singletonList(null);
        }
        // Each reading gets an override or a block of its own, so a list or a record is not taken as text too.
        String asText = keys.encode(typed);
        Stream<String> others =
                keys.allReadings(typed).stream().map(keys::shorten).filter(key -> !key.equals(asText));
        return Stream.concat(keys.readings(typed).stream(), others)
                .distinct()
                .map(EncodedKey::new)
                .toList();
    }

    private boolean forEachReading(@Nullable String typed, Predicate<@Nullable EncodedKey> change) {
        return readings(typed).stream().allMatch(change);
    }

    private RateLimiter limiter(NamedLimit limit, List<Limit> stated) {
        if (stated.isEmpty()) {
            if (!registry.isDefined(limit)) {
                throw new IllegalArgumentException("Only code knows the rate of limit '" + limit.name()
                        + "'. Give it as rate, with capacity, algorithm and zone if the code sets them");
            }
            return limiters.get(limit.name());
        }
        LimitDefinition definition = limit.definition();
        boolean tiered = definition.settings().tier() != null
                || definition.methods().values().stream().anyMatch(settings -> settings.tier() != null);
        Limit first = tiered ? limit.tier(stated.get(0)).terms() : stated.get(0);
        return limiters.of(limit.name(), first, stated.stream().skip(1).toArray(Limit[]::new));
    }
}
