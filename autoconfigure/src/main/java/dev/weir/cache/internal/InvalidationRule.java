package dev.weir.cache.internal;

import dev.weir.internal.aop.Call;
import dev.weir.internal.expression.Expr;
import dev.weir.internal.key.KeyEncoder;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One {@code @Invalidates}, ready to run.
 *
 * @param cache null if it has only tags
 */
record InvalidationRule(
        CacheRegistry registry,
        @Nullable NamedCache cache,
        @Nullable Expr key,
        @Nullable Expr each,
        boolean all,
        List<Expr> tags,
        @Nullable Expr condition) {

    /** The scopes of one call, which are read before the method, on the caller's thread. */
    record Scopes(@Nullable String ofCache, List<@Nullable String> ofTags) {}

    Scopes scopes(Call call) {
        return new Scopes(
                cache == null ? null : cache.scopeOf(call),
                tags.isEmpty() ? Collections.emptyList() : registry.tagScopes(call));
    }

    /** @param hasResult false if the method threw or has not completed; what needs {@code #result} is then left out */
    void collect(Call call, Scopes scopes, boolean hasResult, Consumer<Target> targets) {
        if (condition != null && (hasResult || !condition.usesResult()) && !condition.test(call)) {
            return;
        }
        Engine engine = registry.engine;
        List<Expr> known =
                tags.stream().filter(tag -> hasResult || !tag.usesResult()).toList();
        for (String tag : Tags.of(known, call, engine.keys)) {
            scopes.ofTags().forEach(scope -> targets.accept(engine.layout.tag(scope, tag)));
        }
        if (cache == null) {
            return;
        }
        Consumer<@Nullable Object> entry =
                value -> targets.accept(cache.entry(scopes.ofCache(), engine.keys.encode(value)));
        if (all) {
            targets.accept(engine.layout.cache(cache.id, scopes.ofCache()));
        } else if (key == null && each == null && tags.isEmpty()) {
            entry.accept(KeyEncoder.ofArguments(call.arguments()));
        }
        if (key != null && (hasResult || !key.usesResult())) {
            entry.accept(key.value(call));
        }
        if (each != null && (hasResult || !each.usesResult())) {
            Object keys = each.value(call);
            Iterable<?> elements = keys == null ? List.of() : Each.elements(keys);
            if (elements == null) {
                throw new IllegalArgumentException(each + " must give a collection or an array. For one key, use key");
            }
            elements.forEach(entry);
        }
    }
}
