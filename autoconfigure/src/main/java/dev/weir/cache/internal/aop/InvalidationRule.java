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
import java.util.function.Predicate;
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
     * Works out what a call invalidates. A key or a tag that cannot be computed is covered by a clear.
     *
     * @param hasResult false before the method, and if it threw. A condition that needs {@code #result} then holds
     * @param exact gets what the annotation names
     * @param clears gets the clears that cover the rest
     * @return what an expression threw, or null. Before the method, one may need a property that is not set yet
     */
    @Nullable
    RuntimeException collect(
            Call call,
            Scopes scopes,
            boolean hasResult,
            List<InvalidationTarget> exact,
            List<InvalidationTarget> clears) {
        Predicate<@Nullable Expr> unknown = expr -> !hasResult && needsResult(expr);
        try {
            if (condition == null || unknown.test(condition) || condition.test(call)) {
                for (String tag : tags.of(call, hasResult)) {
                    scopes.ofTags().forEach(scope -> exact.add(registry.tag(scope, tag)));
                }
                collectEntries(call, scopes, unknown, exact);
                cover(
                        scopes,
                        unknown.test(key) || unknown.test(each),
                        tags.expressions().stream().anyMatch(unknown),
                        clears);
            }
            return null;
        } catch (RuntimeException failure) {
            cover(scopes, true, !tags.expressions().isEmpty(), clears);
            return failure;
        }
    }

    private void collectEntries(
            Call call, Scopes scopes, Predicate<@Nullable Expr> unknown, List<InvalidationTarget> targets) {
        if (cache == null) {
            return;
        }
        Consumer<@Nullable Object> entry = value -> scopes.ofCache()
                .forEach(scope -> targets.addAll(cache.entries(scope, CacheKey.of(value, scope, keys))));
        if (all) {
            scopes.ofCache().forEach(scope -> targets.addAll(cache.allEntries(scope)));
        } else if (key == null && each == null && tags.expressions().isEmpty()) {
            entry.accept(KeyEncoder.ofArguments(call.arguments()));
        }
        if (key != null && !unknown.test(key)) {
            entry.accept(key.value(call));
        }
        if (each != null && !unknown.test(each)) {
            Object several = each.value(call);
            Iterable<?> elements = several == null ? List.of() : EachParameter.elements(several);
            if (elements == null) {
                throw new IllegalArgumentException(each + " must give a collection or an array. For one key, use key");
            }
            elements.forEach(entry);
        }
    }

    private void cover(Scopes scopes, boolean anyKey, boolean anyTag, List<InvalidationTarget> clears) {
        if (cache != null && anyKey) {
            scopes.ofCache().forEach(scope -> clears.addAll(cache.allEntries(scope)));
        }
        if (anyTag) {
            clears.addAll(registry.allTagged());
        }
    }

    private static boolean needsResult(@Nullable Expr expr) {
        return expr != null && expr.uses(Expr.Input.RESULT);
    }
}
