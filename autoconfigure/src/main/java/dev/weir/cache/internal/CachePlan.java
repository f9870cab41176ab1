package dev.weir.cache.internal;

import dev.weir.cache.internal.InvalidationRule.Scopes;
import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.aop.Call;
import dev.weir.internal.aop.ReturnKind;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** All that the cache does around one method. */
public final class CachePlan {

    final ReturnKind kind;
    /** Whether {@code @Async} has given the call a thread, which the method must not leave. */
    final boolean hasOwnThread;
    /** Present when a local hit is all there is to a call, so that it needs no future. */
    final @Nullable CachedPlan direct;

    private final Engine engine;
    private final @Nullable CachedPlan cached;
    private final List<InvalidationRule> rules;
    private final Finality finality;

    CachePlan(
            Engine engine,
            AdvisedMethod site,
            @Nullable CachedPlan cached,
            List<InvalidationRule> rules,
            Finality finality) {
        this.engine = engine;
        this.kind = site.returnKind();
        this.hasOwnThread = site.isAsync();
        this.cached = cached;
        this.rules = rules;
        this.finality = finality;
        this.direct = cached != null && cached.each() == null && rules.isEmpty() ? cached : null;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    CompletableFuture<Result> run(Call call, Execution execution) {
        List<Scopes> scopes = rules.stream().map(rule -> rule.scopes(call)).toList();
        CompletableFuture<Result> running =
                cached != null ? cached.run(call, execution) : execution.proceed(null, null);
        if (rules.isEmpty()) {
            return running;
        }
        CompletableFuture<Result> ended = running.exceptionally(failure -> Result.failed(Futures.cause(failure)));
        if (ended.isDone()) {
            return invalidate(call, scopes, ended.join(), true);
        }
        if (finality != Finality.ON_RETURN && Transaction.join(engine) != null) {
            // The write may be part of this transaction or end after it, so both moments get the invalidation.
            invalidate(call, scopes, null, true);
        }
        return ended.thenComposeAsync(result -> invalidate(call, scopes, result, false), execution.executor());
    }

    /** A rule that fails does not stop the others. Its exception goes to the caller, unless the method has one. */
    private CompletableFuture<Result> invalidate(
            Call call, List<Scopes> scopes, @Nullable Result result, boolean onCallingThread) {
        boolean hasResult = result != null && result.error() == null;
        Call finished = result == null ? call : call.finished(result.value(), result.error());
        Set<Target> targets = new LinkedHashSet<>();
        Result outcome = result == null ? Result.of(null) : result;
        for (int i = 0; i < rules.size(); i++) {
            try {
                rules.get(i).collect(finished, scopes.get(i), hasResult, targets::add);
            } catch (RuntimeException failure) {
                outcome = worse(outcome, failure);
            }
        }
        Result soFar = outcome;
        return send(targets, onCallingThread)
                .handle((done, failure) -> failure == null ? soFar : worse(soFar, Futures.cause(failure)));
    }

    private CompletableFuture<?> send(Set<Target> targets, boolean onCallingThread) {
        Transaction transaction = onCallingThread && finality != Finality.ON_RETURN ? Transaction.join(engine) : null;
        if (transaction != null) {
            transaction.invalidate(targets);
        }
        return transaction != null && finality == Finality.WITH_CALLER
                ? Futures.DONE
                : engine.invalidator.invalidate(targets);
    }

    private static Result worse(Result result, Throwable failure) {
        if (result.error() == null) {
            return Result.failed(failure);
        }
        if (!result.error().equals(failure)) {
            result.error().addSuppressed(failure);
        }
        return result;
    }
}
