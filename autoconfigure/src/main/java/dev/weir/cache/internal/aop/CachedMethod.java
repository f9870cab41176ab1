package dev.weir.cache.internal.aop;

import dev.weir.cache.internal.core.Homes;
import dev.weir.cache.internal.core.Load;
import dev.weir.cache.internal.core.Loader;
import dev.weir.cache.internal.core.Loader.Role;
import dev.weir.cache.internal.core.LostContextException;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.core.TypedCache;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.local.Terms;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.Scope;
import dev.weir.internal.aop.Call;
import dev.weir.internal.aop.Execution;
import dev.weir.internal.aop.ReturnKind;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.async.Result;
import dev.weir.internal.expression.Expr;
import dev.weir.internal.key.KeyArguments;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Schedulers;

/**
 * A method's {@code @Cached}: it turns a call into keys and a loader for the core.
 *
 * @param valueType the method's return type, or the one inside its future or reactive type
 * @param homes null until they are chosen for one call
 */
record CachedMethod(
        NamedCache named,
        TypedCache<Object> cache,
        ReturnKind returnKind,
        Class<?> valueType,
        MethodKey key,
        Terms terms,
        @Nullable Expr condition,
        @Nullable Expr unless,
        Tags tags,
        @Nullable EachParameter each,
        Homes.@Nullable Chosen homes) {

    CachedMethod withHomesChosen() {
        return new CachedMethod(
                named,
                cache,
                returnKind,
                valueType,
                key,
                terms,
                condition,
                unless,
                tags,
                each,
                named.homes().choose());
    }

    /** The same as {@link #run} for a plain method with one key, but with nothing built for a local hit. */
    @Nullable
    Object invoke(MethodInvocation invocation) throws Throwable {
        Call call = new Call(invocation.getArguments());
        if (!appliesTo(call)) {
            return invocation.proceed();
        }
        LocalKey<Object> localKey = keyOf(call);
        Result<Object> result = cache.getLocal(localKey);
        if (result == null) {
            result = CallerThread.run(
                    thread -> get(localKey, Execution.plain(invocation, returnKind, call), () -> thread, Role.CALLER));
        }
        return asDeclared(result.valueOrThrow());
    }

    CompletableFuture<Result<Object>> run(Execution execution, Supplier<Executor> executor) {
        Call call = execution.call();
        if (!appliesTo(call)) {
            return execution.proceed();
        }
        return each != null
                ? getAll(each, execution, executor.get(), Role.CALLER)
                : get(keyOf(call), execution, executor, Role.CALLER).thenApply(result -> result.map(this::asDeclared));
    }

    private boolean appliesTo(Call call) {
        return named.policy().enabled()
                && (each == null || call.arguments()[each.index()] != null)
                && (condition == null || condition.test(call));
    }

    private LocalKey<Object> keyOf(Call call) {
        return cache.key(named.scopeOf(call, homes), key.of(call), tagsOf(call), terms);
    }

    private CompletableFuture<Result<Object>> get(
            LocalKey<Object> localKey, Execution execution, Supplier<Executor> executor, Role role) {
        Call call = execution.call();
        Scope scope = scopeToCheck(localKey.scope());
        KeyArguments arguments = returnKind.isPlain() ? KeyArguments.NONE : key.argumentsOf(call);
        Function<Load, CompletableFuture<Result<Object>>> load = running -> {
            arguments.compare();
            return execution
                    .run(() -> load(execution, call.arguments().clone(), scope), running.context())
                    .thenApply(result -> result.map(this::asStored));
        };
        Predicate<@Nullable Object> unless = unless(call)
                .or(value ->
                        arguments.haveChanged() || (role == Role.REFRESHER && !hasKey(() -> keyOf(call), localKey)));
        return cache.get(
                localKey,
                new Loader<>(executor, load, execution.context(), unless, role, () -> refresh(localKey, execution)));
    }

    private void refresh(LocalKey<Object> localKey, Execution execution) {
        CallerThread.run(thread -> {
            Execution again = execution.again(thread);
            if (!hasKey(() -> keyOf(again.call()), localKey)) {
                throw new LostContextException();
            }
            return get(localKey, again, () -> thread, Role.REFRESHER);
        });
    }

    /** A refresh outlives its caller, who may change an argument meanwhile. */
    private static boolean hasKey(Supplier<LocalKey<Object>> keyNow, @Nullable LocalKey<Object> localKey) {
        try {
            return keyNow.get().equals(localKey);
        } catch (IllegalArgumentException | IllegalStateException needsTheCaller) {
            return false;
        }
    }

    @SuppressWarnings("unchecked") // Start-up has checked that the method returns a map.
    private CompletableFuture<Result<Object>> getAll(
            EachParameter ids, Execution execution, Executor executor, Role role) {
        Call call = execution.call();
        Scope scope = named.scopeOf(call, homes);
        List<String> encodedTags = tagsOf(call);
        Map<Object, LocalKey<Object>> keysById = new LinkedHashMap<>();
        Function<Object, LocalKey<Object>> keyOfId =
                id -> cache.key(scope, key.labelled(ids.keyOf(call.arguments(), id)), encodedTags, terms);
        for (Object id : ids.of(call.arguments())) {
            keysById.computeIfAbsent(id, keyOfId);
        }
        AtomicBoolean argumentsChanged = new AtomicBoolean();
        Scope checkedScope = scopeToCheck(scope);
        BiFunction<List<Object>, Load, CompletableFuture<Result<Map<Object, Object>>>> load =
                (missing, running) -> execution
                        .run(
                                () -> load(execution, ids.withIds(call.arguments(), missing), checkedScope),
                                running.context())
                        .thenApply(result -> {
                            argumentsChanged.set((role == Role.REFRESHER || !returnKind.isPlain())
                                    && !missing.stream()
                                            .allMatch(id -> hasKey(() -> keyOfId.apply(id), keysById.get(id))));
                            return result.map(map -> (Map<Object, Object>) map);
                        });
        Predicate<@Nullable Object> unless = unless(call).or(value -> argumentsChanged.get());
        Runnable again = () -> CallerThread.run(thread -> getAll(ids, execution.again(thread), thread, Role.REFRESHER));
        return cache.getAll(keysById, new Loader.Batch<>(executor, load, execution.context(), unless, role, again))
                .thenApply(result -> result.map(values -> ids.asDeclared(Objects.requireNonNull(values))));
    }

    /**
     * Only a load that leaves its thread can lose a tenant in a thread-local. Code on an event loop keeps none there.
     */
    private Scope scopeToCheck(Scope scope) {
        return returnKind.mayBlock() || Schedulers.isInNonBlockingThread() ? Scope.NONE : scope;
    }

    private @Nullable Object load(Execution execution, @Nullable Object[] arguments, Scope scope) throws Throwable {
        if (!scope.equals(Scope.NONE)) {
            named.requireScope(scope, execution.call());
        }
        Object returned = execution.invoke(arguments);
        if (returned == null && !returnKind.isPlain()) {
            throw new IllegalStateException(
                    execution.invocation().getMethod() + " returned null, not a future or a Mono");
        }
        return returned;
    }

    private Predicate<@Nullable Object> unless(Call call) {
        return value -> unless != null && unless.test(call.finished(value, null));
    }

    private @Nullable Object asStored(@Nullable Object returned) {
        return valueType == Optional.class && returned instanceof Optional<?> optional
                ? optional.orElse(null)
                : returned;
    }

    private @Nullable Object asDeclared(@Nullable Object value) {
        if (value == null && valueType.isPrimitive()) {
            throw new IllegalStateException("Cache '" + named.name() + "' holds null where a method returns "
                    + valueType + ". Give the method a cache of its own, or set null-ttl to 0");
        }
        return valueType == Optional.class ? Optional.ofNullable(value) : value;
    }

    private List<String> tagsOf(Call call) {
        List<String> encoded = tags.of(call, false);
        if (encoded.size() > EntryAddress.MAX_TAGS) {
            throw new IllegalArgumentException(tags.expressions().get(0) + " gives " + encoded.size()
                    + " tags. An entry may have " + EntryAddress.MAX_TAGS);
        }
        return encoded;
    }
}
