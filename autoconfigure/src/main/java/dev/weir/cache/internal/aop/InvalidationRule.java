package dev.weir.cache.internal.aop;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.core.Homes;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.model.CacheKey;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.Scope;
import dev.weir.internal.aop.Call;
import dev.weir.internal.expression.Expr;
import dev.weir.internal.key.KeyEncoder;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One {@code @Invalidates}, ready to run.
 *
 * @param cache null if it has only tags
 * @param homes null until they are chosen for one call
 */
record InvalidationRule(
        CacheRegistry registry,
        KeyEncoder keys,
        @Nullable NamedCache cache,
        @Nullable Expr key,
        @Nullable Expr each,
        boolean all,
        Tags tags,
        @Nullable Expr condition,
        Homes.@Nullable Chosen homes) {

    /** The scopes of one call, which are read before the method, on the caller's thread. */
    record Scopes(List<Scope> ofCache, List<@Nullable String> ofTags) {}

    InvalidationRule withHomesChosen() {
        return cache == null
                ? this
                : new InvalidationRule(
                        registry,
                        keys,
                        cache,
                        key,
                        each,
                        all,
                        tags,
                        condition,
                        cache.homes().choose());
    }

    boolean usesResult() {
        return Stream.concat(Stream.of(key, each, condition), tags.expressions().stream())
                .anyMatch(InvalidationRule::needsResult);
    }

    Scopes scopes(Call call) {
        return new Scopes(
                cache == null ? List.of() : cache.scopesToInvalidate(call, homes),
                tags.expressions().isEmpty() ? Collections.emptyList() : registry.tagScopes(call));
    }

    /**
     * Tells, before the method runs, what it will invalidate.
     *
     * @param possible gets the clears that cover a key or a tag which is not known yet
     */
    void predict(Call call, Scopes scopes, List<InvalidationTarget> expected, List<InvalidationTarget> possible) {
        boolean failed = false;
        try {
            collect(call, scopes, false, expected::add);
        } catch (RuntimeException needsWhatTheMethodSets) {
            failed = true;
        }
        if (cache != null && (key != null || each != null) && (failed || needsResult(key) || needsResult(each))) {
            scopes.ofCache().forEach(scope -> possible.addAll(cache.allEntries(scope)));
        }
        for (Expr tag : tags.expressions()) {
            if (failed || needsResult(tag)) {
                possible.addAll(registry.allTagged());
            }
        }
    }

    private static boolean needsResult(@Nullable Expr expr) {
        return expr != null && expr.uses(Expr.Input.RESULT);
    }

    /** @param hasResult false if the method threw or has not completed; what needs {@code #result} is then left out */
    void collect(Call call, Scopes scopes, boolean hasResult, Consumer<InvalidationTarget> targets) {
        if (condition != null && (hasResult || !condition.uses(Expr.Input.RESULT)) && !condition.test(call)) {
            return;
        }

        for (String tag : tags.of(call, hasResult)) {
            scopes.ofTags().forEach(scope -> targets.accept(registry.tag(scope, tag)));
        }
        if (cache == null) {
            return;
        }
        Consumer<@Nullable Object> entry = value -> scopes.ofCache()
                .forEach(scope ->
                        cache.entries(scope, CacheKey.of(value, scope, keys)).forEach(targets));
        if (all) {
            scopes.ofCache().forEach(scope -> cache.allEntries(scope).forEach(targets));
        } else if (key == null && each == null && tags.expressions().isEmpty()) {
            entry.accept(KeyEncoder.ofArguments(call.arguments()));
        }
        if (key != null && (hasResult || !key.uses(Expr.Input.RESULT))) {
            entry.accept(key.value(call));
        }
        if (each != null && (hasResult || !each.uses(Expr.Input.RESULT))) {
            Object several = each.value(call);
            Iterable<?> elements = several == null ? List.of() : EachParameter.elements(several);
            if (elements == null) {
                throw new IllegalArgumentException(each + " must give a collection or an array. For one key, use key");
            }
            elements.forEach(entry);
        }
    }
}
