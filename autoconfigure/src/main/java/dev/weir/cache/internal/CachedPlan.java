package dev.weir.cache.internal;

import dev.weir.internal.aop.Call;
import dev.weir.internal.expression.Expr;
import dev.weir.internal.key.KeyEncoder;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A method's {@code @Cached}, ready to run.
 *
 * @param returnType the method's own, or the one inside its future or {@code Mono}
 */
record CachedPlan(
        View view,
        Class<?> returnType,
        @Nullable Expr key,
        @Nullable Expr condition,
        @Nullable Expr unless,
        List<Expr> tags,
        @Nullable Each each) {

    boolean appliesTo(Call call) {
        return view.cache().policy().enabled()
                && (each == null || call.arguments()[each.index()] != null)
                && (condition == null || condition.test(call));
    }

    /** For a method without {@code each}. */
    Query query(Call call) {
        Object value = key != null ? key.value(call) : KeyEncoder.ofArguments(call.arguments());
        return new Query(view, view.cache().scopeOf(call), value, tagsOf(call));
    }

    /** Turns a cached value into what the method returns. */
    @Nullable
    Object wrap(@Nullable Object value) {
        if (value == null && returnType.isPrimitive()) {
            throw new IllegalStateException("Cache '" + view.cache().name() + "' holds null where a method returns "
                    + returnType + ". Give the method a cache of its own, or set null-ttl to 0");
        }
        return returnType == Optional.class ? Optional.ofNullable(value) : value;
    }

    CompletableFuture<Result> run(Call call, Execution execution) {
        if (!appliesTo(call)) {
            return execution.proceed(null, null);
        }
        if (each != null) {
            String scope = view.cache().scopeOf(call);
            List<String> encodedTags = tagsOf(call);
            return new BatchLookup(
                            view,
                            each,
                            call.arguments(),
                            id -> new Query(view, scope, id, encodedTags),
                            loader(call, execution))
                    .run()
                    .thenApply(this::wrapResult);
        }
        Query query = query(call);
        Copy copy = query.localHit();
        return copy != null ? Result.of(wrap(copy.value())).now() : lookUp(query, call, execution);
    }

    /** After the local level has missed. */
    CompletableFuture<Result> lookUp(Query query, Call call, Execution execution) {
        return new Lookup(query, loader(call, execution)).run().thenApply(this::wrapResult);
    }

    private Result wrapResult(Result result) {
        return result.error() != null ? result : Result.of(wrap(result.value()));
    }

    private Loader loader(Call call, Execution execution) {
        return new Loader(
                view.cache(),
                ScopedExecution.of(execution, view.cache(), call),
                returnType == Optional.class,
                value -> unless != null && unless.test(call.finished(value, null)));
    }

    private List<String> tagsOf(Call call) {
        List<String> encoded = Tags.of(tags, call, view.cache().engine.keys);
        if (encoded.size() > Address.MAX_TAGS) {
            throw new IllegalArgumentException(
                    tags.get(0) + " gives " + encoded.size() + " tags. An entry may have " + Address.MAX_TAGS);
        }
        return encoded;
    }
}
