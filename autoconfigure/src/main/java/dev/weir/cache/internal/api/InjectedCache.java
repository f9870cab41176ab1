package dev.weir.cache.internal.api;

import dev.weir.cache.Cache;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.core.Peek;
import dev.weir.cache.internal.core.TypedCache;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.local.RecentMisses;
import dev.weir.cache.internal.local.Terms;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.Scope;
import dev.weir.internal.aop.Call;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.async.Result;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** The {@link Cache} that users inject. It waits for the core, whose steps run on the caller's thread. */
record InjectedCache<V>(NamedCache named, TypedCache<V> cache, RecentMisses misses) implements Cache<V> {

    /** A loader may throw where a method returns null, so it takes no method's null. */
    private static final Terms LOADING = Terms.of("code", false);

    @Override
    public @Nullable V get(@Nullable Object key, Supplier<? extends @Nullable V> loader) {
        if (!named.policy().enabled()) {
            return loader.get();
        }
        LocalKey<V> localKey = key(key, LOADING);
        Result<V> result = cache.getLocal(localKey);
        if (result == null) {
            misses.take(localKey);
            result = CallerThread.run(thread ->
                    cache.get(localKey, () -> Result.<V>call(loader::get).toFuture(), thread));
        }
        if (result.error() != null) {
            ReflectionUtils.rethrowRuntimeException(result.error());
        }
        return result.value();
    }

    @Override
    public Optional<V> getIfPresent(@Nullable Object key) {
        if (!named.policy().enabled()) {
            return Optional.empty();
        }
        LocalKey<V> localKey = key(
                key, new Terms("", true, null, null, entry -> !cache.writes().mustBeLoaded(entry), false));
        Peek<V> peek = CallerThread.run(thread -> cache.peek(localKey, thread));
        if (peek.missedNanos() != null) {
            misses.remember(localKey, peek.missedNanos());
        } else {
            misses.take(localKey);
        }
        return Optional.ofNullable(peek.hit()).map(Result::value);
    }

    @Override
    public void put(@Nullable Object key, @Nullable V value) {
        LocalKey<V> localKey = key(key, Terms.ANY);
        List<InvalidationTarget> elsewhere = entries(key, scope -> !scope.equals(localKey.scope()));
        if (!elsewhere.isEmpty()) {
            CallerThread.await(cache.writes().invalidate(elsewhere));
        }
        CallerThread.await(cache.putByHand(localKey, value, misses.take(localKey)));
    }

    @Override
    public void invalidate(@Nullable Object key) {
        scopes().forEach(scope -> misses.take(cache.key(scope, key, List.of(), Terms.ANY)));
        CallerThread.await(cache.writes().invalidate(entries(key, scope -> true)));
    }

    @Override
    public void invalidateAll() {
        misses.forget(key -> key.owner().equals(cache));
        CallerThread.await(cache.writes()
                .invalidate(scopes().flatMap(scope -> cache.allEntries(scope).stream())
                        .toList()));
    }

    @Override
    public String toString() {
        return "Cache '" + named.name() + "'";
    }

    private Stream<Scope> scopes() {
        return named.scopesToInvalidate(Call.NO_ARGUMENTS, null).stream();
    }

    private List<InvalidationTarget> entries(@Nullable Object key, Predicate<Scope> where) {
        return scopes().filter(where)
                .flatMap(scope -> cache.entries(cache.key(scope, key, List.of(), Terms.ANY)).stream())
                .toList();
    }

    private LocalKey<V> key(@Nullable Object key, Terms terms) {
        return cache.key(named.scopeOf(Call.NO_ARGUMENTS, null), key, List.of(), terms);
    }
}
