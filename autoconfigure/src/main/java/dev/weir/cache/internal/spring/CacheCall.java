package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.core.Load;
import dev.weir.cache.internal.core.Loader;
import dev.weir.cache.internal.core.Loader.Role;
import dev.weir.cache.internal.core.LostContextException;
import dev.weir.cache.internal.model.Scope;
import dev.weir.internal.aop.Call;
import dev.weir.internal.aop.Execution;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Result;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ReflectionUtils;
import reactor.util.context.ContextView;

/**
 * One call through Spring's cache interceptor. It is current on a thread while Spring's code runs there, and not while
 * the method's does, which tells Spring's use of a cache from the application's own.
 */
abstract class CacheCall implements MethodInvocation {
    private static final ThreadLocal<@Nullable CacheCall> CURRENT = new ThreadLocal<>();

    final SpringMethod method;
    final MethodInvocation invocation;
    final MethodInterceptor spring;

    /** The entry that this call reloads in the background; null for a caller's own call. */
    private final @Nullable CoreKey refreshed;

    /** Whether Spring has asked for a cache by a name in the method's annotations. */
    private boolean resolvedByName;

    /** What it will evict or put, as far as that is known before the method. */
    List<CallWrite.Written> written = List.of();

    private volatile @Nullable CallWrite write;

    /** Its lookups that have missed in memory. This and the next are replaced, never changed, and null until needed. */
    private volatile @Nullable List<OpenLoad> misses;

    /** The loads that its method runs as: one for each cache that has missed. */
    private volatile @Nullable List<Load> loads;

    CacheCall(SpringMethod method, MethodInvocation invocation, MethodInterceptor spring, @Nullable CoreKey refreshed) {
        this.method = method;
        this.invocation = invocation;
        this.spring = spring;
        this.refreshed = refreshed;
    }

    static @Nullable CacheCall current() {
        return CURRENT.get();
    }

    /** Makes a call current, or none, and returns the one to restore. */
    static @Nullable CacheCall swap(@Nullable CacheCall call) {
        CacheCall before = CURRENT.get();
        CURRENT.set(call);
        return before;
    }

    /**
     * Returns the current call, unless the cache is not one of its method's. A key generator or an expression may use
     * another cache by hand. Where a resolver or a manager changes the names, Weir cannot tell, and returns the call.
     */
    static @Nullable CacheCall using(String cache) {
        CacheCall call = CURRENT.get();
        return call != null && (!call.resolvedByName || call.method.names().contains(cache)) ? call : null;
    }

    static Scope scopeIn(@Nullable CacheCall call, CoreCache cache) {
        return call == null ? cache.scope() : call.scopeOf(cache);
    }

    /** Returns null if the key is unusable. */
    static @Nullable CoreKey entryIn(@Nullable CacheCall call, CoreCache cache, Object key) {
        return call == null ? cache.byHand(cache.scope(), key, null) : cache.of(call.scopeOf(cache), key, call.method);
    }

    /** Takes note of a cache that was asked for while this call was current. */
    void resolved(String name, CoreCache cache) {
        resolvedByName |= method.names().contains(name);
    }

    final boolean isRefresher() {
        return refreshed != null;
    }

    /** Runs the method on any thread, and leaves the invocation fit to be run again. */
    final @Nullable Object invokeAnew() throws Throwable {
        return Execution.plain(invocation, method.kind(), new Call(getArguments()))
                .invoke();
    }

    /** Whether it may wait for another caller's load. */
    boolean mayWait() {
        return true;
    }

    /** Runs the steps that may reach the application's code. */
    abstract Executor executor();

    abstract ContextView context();

    /** Makes this call again as a refresher, and waits for its end. */
    abstract void again(CoreKey due) throws Throwable;

    /** Runs the method itself. */
    abstract @Nullable Object invoke() throws Throwable;

    /** The call does not go on, or end, before this has completed. */
    abstract void waitFor(CompletableFuture<?> step);

    abstract Scope scopeOf(CoreCache cache);

    /** The same as {@link #lookUp}, for Spring's {@code get}. */
    abstract @Nullable Result<Object> lookUpBlocking(CoreCache cache, Object key, CoreKey entry);

    /** Whether the caller has changed an argument that the key was made of. */
    boolean argumentsChanged() {
        return false;
    }

    final synchronized CallWrite write() {
        CallWrite known = write;
        if (known == null) {
            known = new CallWrite();
            write = known;
        }
        return known;
    }

    final CompletableFuture<?> guard() {
        return written.isEmpty() ? Futures.DONE : write().guard(written, this::scopeOf, method, context());
    }

    final @Nullable Object throughSpring() throws Throwable {
        CacheCall before = swap(this);
        try {
            return spring.invoke(this);
        } finally {
            CURRENT.set(before);
        }
    }

    @Override
    public final @Nullable Object proceed() throws Throwable {
        if (isRefresher() && loads == null) {
            // It has computed another key than its caller did, so running the method would refresh nothing.
            throw new LostContextException();
        }
        CacheCall before = swap(null);
        CallWrite writing = write;
        if (writing != null) {
            writing.methodStarts();
        }
        try {
            return loads == null ? invoke() : inside(loads(), 0).valueOrThrow();
        } finally {
            CURRENT.set(before);
            if (writing != null) {
                writing.methodEnds();
            }
        }
    }

    /** Runs the method as a part of each of these loads, from {@code next} on. */
    private Result<Object> inside(List<Load> all, int next) {
        if (next < all.size()) {
            return all.get(next).run(() -> inside(all, next + 1));
        }
        try {
            return Result.of(invoke());
        } catch (Throwable thrown) {
            return Result.failed(thrown);
        }
    }

    /** Gives the cached value, or else that of Spring's own loader, which it has with {@code sync = true}. */
    final CompletableFuture<Result<Object>> load(
            CoreCache cache, Object key, CoreKey entry, Supplier<CompletableFuture<Result<Object>>> code) {
        return load(entry, code, value -> hasStrayed(cache, key));
    }

    /**
     * Only this call's first load may wait for other callers: a method may name several caches, and two callers that
     * each hold one lease and wait for the other would deadlock.
     */
    private CompletableFuture<Result<Object>> load(
            CoreKey entry, Supplier<CompletableFuture<Result<Object>>> code, Predicate<@Nullable Object> unless) {
        Function<Load, CompletableFuture<Result<Object>>> entering = load -> {
            loads = with(loads(), load);
            return code.get();
        };
        Role role = isRefresher() ? Role.REFRESHER : loads == null && mayWait() ? Role.CALLER : Role.ALONE;
        // If its transaction advice has run already, a refresher would run the method without a transaction.
        boolean repeatable = method.refreshable()
                && !(method.transactional() && TransactionSynchronizationManager.isActualTransactionActive());
        Runnable refresh = repeatable ? () -> refresh(entry) : null;
        return entry.cache().get(entry.key(), new Loader<>(this::executor, entering, context(), unless, role, refresh));
    }

    private void refresh(CoreKey due) {
        try {
            again(due);
        } catch (Throwable failure) {
            ReflectionUtils.rethrowRuntimeException(failure);
        }
    }

    /** A refresher may compute another key than its caller did, from a changed argument or a thread-local. */
    final boolean mayLoad(@Nullable CoreKey entry) {
        return refreshed == null || refreshed.equals(entry);
    }

    /** Gives the cached value, or null once it is this call's turn to run the method. */
    final CompletableFuture<@Nullable Result<Object>> lookUp(CoreCache cache, Object key, CoreKey entry) {
        OpenLoad miss = new OpenLoad(cache, key);
        misses = with(misses(), miss);
        return miss.follow(Futures.start(
                () -> load(entry, miss::open, value -> miss.isDeclined() || hasStrayed(cache, key))));
    }

    /**
     * Takes a put of Spring's. Returns false if it is a {@code @CachePut}'s, which the caller is to make. Otherwise it
     * completes the miss before it. With no such miss it is dropped, as no invalidation could have stopped it.
     */
    final boolean fill(CoreCache cache, Object key, @Nullable Object value) {
        OpenLoad miss = misses().stream()
                .filter(one -> one.awaits(cache, key))
                .findFirst()
                .orElse(null);
        if (miss != null) {
            waitFor(miss.fill(value));
        }
        return miss != null || !method.puts();
    }

    /** Whether the value that this call has loaded may belong to another key. */
    private boolean hasStrayed(CoreCache cache, Object key) {
        return argumentsChanged() || (isRefresher() && !mayLoad(entryIn(this, cache, key)));
    }

    final boolean hasMisses() {
        return misses != null;
    }

    final boolean hasWrite() {
        return write != null;
    }

    /** Sends the call's evictions and puts. The method's own error comes before one of those. */
    final CompletableFuture<Result<Object>> endWrite(Result<Object> result) {
        CallWrite writing = write;
        return writing == null
                ? result.toFuture()
                : writing.end(result.error())
                        .handle((done, failure) -> failure == null || result.error() != null
                                ? result
                                : Result.failed(Futures.cause(failure)));
    }

    /** Ends the loads that got no put. Gives the call's result, or a cached value that is to be served instead. */
    final CompletableFuture<Result<Object>> end(Result<Object> result) {
        CompletableFuture<Result<Object>> answer = result.toFuture();
        for (OpenLoad miss : misses()) {
            answer = answer.thenCombine(
                    miss.end(result.error()),
                    (soFar, other) -> other != null && method.onlyReads() && method.accepts(other.value())
                            ? other.map(method::asDeclared)
                            : soFar);
        }
        return answer;
    }

    final List<Load> loads() {
        return Objects.requireNonNullElse(loads, List.of());
    }

    private List<OpenLoad> misses() {
        return Objects.requireNonNullElse(misses, List.of());
    }

    private static <T> List<T> with(List<T> list, T last) {
        return Stream.concat(list.stream(), Stream.of(last)).toList();
    }

    @Override
    public final Method getMethod() {
        return invocation.getMethod();
    }

    @Override
    public final @Nullable Object[] getArguments() {
        return invocation.getArguments();
    }

    @Override
    public final @Nullable Object getThis() {
        return invocation.getThis();
    }

    @Override
    public final AccessibleObject getStaticPart() {
        return invocation.getStaticPart();
    }
}
