package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.core.Load;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.model.Home;
import dev.weir.cache.internal.model.Scope;
import dev.weir.internal.aop.Call;
import dev.weir.internal.aop.Execution;
import dev.weir.internal.aop.ReturnAdapter;
import dev.weir.internal.aop.ReturnKind;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Result;
import dev.weir.internal.expression.Expr;
import dev.weir.internal.key.KeyArguments;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.ReactiveAdapter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * A call of a method that returns a future or a reactive type. It has two phases:
 *
 * <ol>
 *   <li>{@link #assemble} runs Spring's interceptor on the calling thread. Spring computes its keys, asks for the
 *       cached value and builds its future or publisher on the answer. Redis is not asked yet, as a lease would never
 *       be released if nobody subscribed.
 *   <li>{@link #around} starts the work: at once for a future, and on subscription for a publisher.
 * </ol>
 *
 * Spring puts and evicts in callbacks, on any thread. This call is made {@linkplain #current() current} around each of
 * them, so that Weir's cache can tell whose they are.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback completes the future that Spring holds.
final class AsyncCall extends CacheCall implements ReturnAdapter.Advice {
    /** What is known once the work has started: the subscriber, and the threads on which it may carry on. */
    private record Start(Execution execution, Executor executor) {}

    private final CompletableFuture<Start> start = new CompletableFuture<>();

    /** As the calling thread had them. An empty scope is still to be evaluated, and an empty home is none. */
    private final Map<NamedCache, Optional<String>> scopes = new ConcurrentHashMap<>();

    private final Map<CoreCache, Optional<Home>> homes = new ConcurrentHashMap<>();
    private final KeyArguments keyArguments;

    /** The guard, evictions and fills that the next read and the end of the call wait for. */
    private volatile CompletableFuture<?> pending = Futures.DONE;

    private volatile ContextView context = Context.empty();

    /** The thread of a {@code suspend} function, while it waits in {@link #lookUpBlocking}. */
    private volatile @Nullable CallerThread blocked;

    /** The future or publisher that Spring has built. */
    private @Nullable Object assembled;

    AsyncCall(SpringMethod method, MethodInvocation invocation, MethodInterceptor spring, @Nullable CoreKey refreshed) {
        super(method, invocation, spring, refreshed);
        keyArguments = method.keyArguments(invocation.getArguments());
    }

    /** Gives it the Reactor context before Spring runs, which a {@code suspend} function needs for its transaction. */
    AsyncCall in(ContextView subscribers) {
        context = subscribers;
        return this;
    }

    /**
     * Lets Spring build its future or publisher. A future's work starts here, and a publisher's with each subscription.
     */
    AsyncCall assemble() throws Throwable {
        if (method.kind().isFuture()) {
            waitFor(guard());
        }
        try {
            assembled = throughSpring();
        } catch (Throwable thrown) {
            endWrite(Result.failed(thrown)).thenCompose(this::end);
            throw thrown;
        }
        if (method.suspends() && !(assembled instanceof Publisher)) {
            // This is a hit, which Spring gives as it was stored.
            assembled = method.kind().isStream() && assembled instanceof Iterable<?> elements
                    ? Flux.fromIterable(elements)
                    : Mono.justOrEmpty(assembled);
        }
        return this;
    }

    @Override
    public ReturnKind returnKind() {
        return method.kind();
    }

    @Override
    public boolean usesIdentity() {
        return scopes.keySet().stream().anyMatch(NamedCache::isScopedByUser);
    }

    @Override
    public boolean passesThrough() {
        return false;
    }

    @Override
    public CompletableFuture<Result<Object>> around(Execution execution) {
        return execution.drive(executor -> run(execution, executor));
    }

    private CompletableFuture<Result<Object>> run(Execution execution, Supplier<Executor> executor) {
        // A write or a load may carry on from any thread, so the caller's context is captured now.
        Executor captured = executor.get();
        scopes.replaceAll((cache, known) -> known.or(() -> Optional.ofNullable(cache.scopeValue(execution.call()))));
        context = execution.context();
        start.complete(new Start(execution, captured));

        Supplier<CompletableFuture<Result<Object>>> rest =
                () -> execution.run(() -> crossing(assembled, this, null), Context.empty());
        CompletableFuture<?> guarded = method.kind().isFuture() ? Futures.DONE : guard();
        return Result.catching(guarded.isDone() ? rest.get() : guarded.thenComposeAsync(done -> rest.get(), captured))
                .thenCompose(this::endWrite)
                .thenCompose(this::end)
                .thenCompose(result -> pending.thenApply(done -> result));
    }

    /** For a {@code suspend} function, Spring reads with {@code get}, which blocks. */
    @Override
    @Nullable
    Result<Object> lookUpBlocking(CoreCache cache, Object key, CoreKey entry) {
        CallerThread thread = new CallerThread();
        blocked = thread;
        try {
            return thread.runUntil(lookUp(cache, key, entry));
        } finally {
            blocked = null;
        }
    }

    /** While it blocks a coroutine's thread, it waits for no other load, as that load may need the same thread. */
    @Override
    boolean mayWait() {
        return blocked == null;
    }

    /** Starts a read once the call has started and its earlier evictions are done, and hands its answer to Spring. */
    <T extends @Nullable Object> CompletableFuture<T> read(Supplier<CompletableFuture<T>> read) {
        return completing(start.thenCompose(started -> Futures.handOver(
                pending.isDone() ? read.get() : pending.thenComposeAsync(done -> read.get(), executor()),
                started::executor)));
    }

    /**
     * Reads the home and the scope on the calling thread, where a thread-local is set. A scope that uses {@code caller}
     * waits for the subscription.
     */
    @Override
    void resolved(String name, CoreCache entries) {
        super.resolved(name, entries);
        homes.put(entries, Optional.ofNullable(entries.home()));
        NamedCache cache = entries.named;
        Expr scope = cache.definition().scope();
        if (scope != null) {
            scopes.computeIfAbsent(
                    cache,
                    first -> scope.uses(Expr.Input.CALLER)
                            ? Optional.empty()
                            : Optional.ofNullable(cache.scopeValue(Call.NO_ARGUMENTS)));
        }
    }

    @Override
    Scope scopeOf(CoreCache cache) {
        return Scope.of(
                scopes.getOrDefault(cache.named, Optional.empty())
                        .orElseGet(() -> cache.named.scopeValue(Call.NO_ARGUMENTS)),
                homes.computeIfAbsent(cache, first -> Optional.ofNullable(cache.home()))
                        .orElse(null));
    }

    @Override
    boolean argumentsChanged() {
        return keyArguments.haveChanged();
    }

    /** Before the work has started, only the calling thread is involved, so a task runs at once. */
    @Override
    Executor executor() {
        if (blocked != null) {
            return task ->
                    Objects.requireNonNullElseGet(blocked, this::executor).execute(task);
        }
        return start.isDone() ? start.join().executor() : Runnable::run;
    }

    @Override
    ContextView context() {
        return context;
    }

    @Override
    void again(CoreKey due) throws Throwable {
        AsyncCall refresher = new AsyncCall(method, invocation, spring, due).assemble();
        CallerThread.run(thread -> refresher.run(start.join().execution().again(thread), () -> thread))
                .valueOrThrow();
    }

    @Override
    @Nullable
    Object invoke() throws Throwable {
        // Fail if this thread lacks the caller's tenant, as the load would read another's data. Code that runs on an
        // event loop cannot rely on thread-locals, so it is not checked.
        if (start.isDone() && !Schedulers.isInNonBlockingThread()) {
            scopes.forEach((cache, scope) -> cache.requireScope(
                    Scope.of(scope.orElse(null), null), start.join().execution().call()));
        }
        keyArguments.compare();
        Object returned = invokeAnew();
        return returned instanceof CompletionStage<?> stage
                ? completing(stage.toCompletableFuture())
                : crossing(returned, null, this);
    }

    @Override
    synchronized void waitFor(CompletableFuture<?> step) {
        pending = CompletableFuture.allOf(pending, step);
    }

    /** Returns a future whose callbacks, which are Spring's, run with this call current. */
    private <T extends @Nullable Object> CompletableFuture<T> completing(CompletableFuture<T> source) {
        return Futures.completeOn(source, withCurrent(this));
    }

    /**
     * Wraps a reactive value, so that this call is current in Spring's operators and not in the method's or the
     * caller's.
     *
     * @param upstream the call that is current in the value's own operators
     * @param downstream the one that is current in those that are added to it
     */
    private @Nullable Object crossing(
            @Nullable Object returned, @Nullable CacheCall upstream, @Nullable CacheCall downstream) {
        ReactiveAdapter adapter = method.kind().adapter();
        if (adapter == null || returned == null) {
            return returned;
        }
        Flux<Object> values =
                new Boundary(adapter.toPublisher(returned), withCurrent(upstream), withCurrent(downstream));
        for (Load load : loads()) {
            values = values.contextWrite(load.context());
        }
        // With sync = true, Spring subscribes without the caller's context.
        values = values.contextWrite(given -> Context.of(context()).putAll(given.readOnly()));
        return adapter.fromPublisher(adapter.isMultiValue() ? values : Mono.fromDirect(values));
    }

    /** Returns an executor that runs a task at once, with that call current. */
    private static Executor withCurrent(@Nullable CacheCall call) {
        return task -> {
            CacheCall before = swap(call);
            try {
                task.run();
            } finally {
                swap(before);
            }
        };
    }
}
