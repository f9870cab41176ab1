package dev.weir.cache.internal.aop;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.tx.InvalidationTiming;
import dev.weir.internal.aop.Call;
import dev.weir.internal.aop.Execution;
import dev.weir.internal.aop.ReturnAdapter;
import dev.weir.internal.aop.ReturnKind;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Result;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * All that the cache does around one method: it reads, and then it invalidates.
 *
 * @param cached null for a method that only invalidates
 */
public record CachePlan(
        CacheRegistry registry,
        ReturnKind returnKind,
        @Nullable CachedMethod cached,
        List<InvalidationRule> rules,
        InvalidationTiming timing)
        implements ReturnAdapter.Advice {

    /** Present for a plain method that only reads one key. Its local hits then need no future. */
    @Nullable
    CachedMethod simpleRead() {
        return cached != null && cached.each() == null && rules.isEmpty() && returnKind.isPlain() ? cached : null;
    }

    /** The work behind a cancelled future goes on, so the cache still waits for its end. */
    @Override
    public boolean passesThrough() {
        return false;
    }

    @Override
    public CompletableFuture<Result<Object>> around(Execution execution) {
        return execution.drive(executor -> run(execution, executor));
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private CompletableFuture<Result<Object>> run(Execution execution, Supplier<Executor> executor) {
        Call call = execution.call();
        List<InvalidationRule.Scopes> scopes =
                rules.stream().map(rule -> rule.scopes(call)).toList();
        CompletableFuture<Result<Object>> running =
                cached != null ? cached.run(execution, executor) : execution.proceed();
        if (rules.isEmpty()) {
            return running;
        }
        CompletableFuture<Result<Object>> ended = Result.catching(running);
        if (ended.isDone()) {
            return invalidate(call, scopes, ended.join(), timing);
        }
        if (timing != InvalidationTiming.AT_ONCE && registry.isInTransaction()) {
            // The write may be part of this transaction or end after it, so both moments get the invalidation.
            invalidate(call, scopes, null, timing);
        }
        return ended.thenComposeAsync(
                result -> invalidate(call, scopes, result, InvalidationTiming.AT_ONCE), executor.get());
    }

    /** A rule that fails does not stop the others. Its exception goes to the caller, unless the method has one. */
    private CompletableFuture<Result<Object>> invalidate(
            Call call, List<InvalidationRule.Scopes> scopes, @Nullable Result<Object> result, InvalidationTiming when) {
        boolean hasResult = result != null && result.error() == null;
        Call finished = result == null ? call : call.finished(result.value(), result.error());
        Set<InvalidationTarget> targets = new LinkedHashSet<>();
        Result<Object> outcome = result == null ? Result.of(null) : result;
        for (int i = 0; i < rules.size(); i++) {
            try {
                rules.get(i).collect(finished, scopes.get(i), hasResult, targets::add);
            } catch (RuntimeException failure) {
                outcome = withFailure(outcome, failure);
            }
        }
        Result<Object> soFar = outcome;
        return registry.invalidate(targets, when)
                .handle((done, failure) -> failure == null ? soFar : withFailure(soFar, Futures.cause(failure)));
    }

    private static Result<Object> withFailure(Result<Object> result, Throwable failure) {
        if (result.error() == null) {
            return Result.failed(failure);
        }
        if (!result.error().equals(failure)) {
            result.error().addSuppressed(failure);
        }
        return result;
    }
}
