package dev.weir.cache.internal.aop;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.tx.Write;
import dev.weir.internal.aop.Call;
import dev.weir.internal.aop.Execution;
import dev.weir.internal.aop.ReturnAdapter;
import dev.weir.internal.aop.ReturnKind;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Result;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * All that the cache does around one method: it guards the write, reads, and then invalidates.
 *
 * @param cached null for a method that only invalidates
 * @param namesUser whether an expression of the method asks who has signed in
 */
public record CachePlan(
        CacheRegistry registry,
        ReturnKind returnKind,
        @Nullable CachedMethod cached,
        List<InvalidationRule> rules,
        boolean namesUser)
        implements ReturnAdapter.Advice {

    /** Present for a plain method that only reads one key. Its local hits then need no future. */
    @Nullable
    CachedMethod simpleRead() {
        return cached != null && cached.each() == null && rules.isEmpty() && returnKind.isPlain() ? cached : null;
    }

    /**
     * Asks the application's cache manager now, on the caller's thread, as Spring would. A reactive method runs only on
     * subscription, when the thread's tenant may be gone.
     */
    CachePlan forOneCall() {
        boolean linked = cached != null && cached.named().homes().isLinked();
        for (int i = 0; i < rules.size() && !linked; i++) {
            NamedCache cache = rules.get(i).cache();
            linked = cache != null && cache.homes().isLinked();
        }
        return !linked || returnKind.isPlain()
                ? this
                : new CachePlan(
                        registry,
                        returnKind,
                        cached == null ? null : cached.withHomesChosen(),
                        rules.stream().map(InvalidationRule::withHomesChosen).toList(),
                        namesUser);
    }

    /** A method that invalidates always counts, as its tags may reach a cache that is scoped by user. */
    @Override
    public boolean usesIdentity() {
        return namesUser || cached == null || !rules.isEmpty() || cached.named().isScopedByUser();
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

    private CompletableFuture<Result<Object>> run(Execution execution, Supplier<Executor> executor) {
        if (rules.isEmpty()) {
            return proceed(execution, executor, Context.empty());
        }
        Call call = execution.call();
        List<InvalidationRule.Scopes> scopes = new ArrayList<>(rules.size());
        rules.forEach(rule -> scopes.add(rule.scopes(call)));
        List<InvalidationTarget> expected = new ArrayList<>();
        List<InvalidationTarget> possible = new ArrayList<>();
        for (int i = 0; i < rules.size(); i++) {
            rules.get(i).collect(call, scopes.get(i), false, expected, possible);
        }
        Write write = registry.writes().begin(execution.context());
        CompletableFuture<?> guarded = write.guard(expected, possible, returnKind.mayBlock(), returnKind.suspends());
        Supplier<CompletableFuture<Result<Object>>> method =
                () -> write.run(expected, execution.context(), inside -> proceed(execution, executor, inside));
        CompletableFuture<Result<Object>> ended = Result.catching(
                guarded.isDone()
                        ? Futures.start(method)
                        : guarded.thenComposeAsync(done -> method.get(), executor.get()));
        if (ended.isDone()) {
            return invalidate(call, scopes, ended.join(), write);
        }
        // If the executor refuses, the invalidation is made all the same.
        return Result.catching(Futures.completeOn(ended, executor.get()))
                .thenCompose(refusedOrNot -> invalidate(call, scopes, ended.join(), write));
    }

    private CompletableFuture<Result<Object>> proceed(
            Execution execution, Supplier<Executor> executor, ContextView inside) {
        return cached != null ? cached.run(execution, executor) : execution.run(execution::invoke, inside);
    }

    /** A rule that fails does not stop the others. Its exception goes to the caller, unless the method has one. */
    private CompletableFuture<Result<Object>> invalidate(
            Call call, List<InvalidationRule.Scopes> scopes, Result<Object> result, Write write) {
        Call finished = call.finished(result.value(), result.error());
        List<InvalidationTarget> targets = new ArrayList<>();
        Result<Object> outcome = result;
        for (int i = 0; i < rules.size(); i++) {
            RuntimeException failure =
                    rules.get(i).collect(finished, scopes.get(i), result.error() == null, targets, targets);
            outcome = failure == null ? outcome : withFailure(outcome, failure);
        }
        Result<Object> soFar = outcome;
        write.invalidate(targets);
        return write.end(result.error())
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
