package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.codec.DeclaredType;
import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.aop.ReturnKind;
import dev.weir.internal.expression.SecretNames;
import dev.weir.internal.key.KeyArguments;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.internal.kotlin.ValueClassParameters;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.core.ResolvableType;

/**
 * What Weir must know of a method with Spring's cache annotations.
 *
 * @param kind for a suspending function, that of the {@code Mono} which it returns inside the proxy
 * @param endIsSeen false if it returns something like a {@code DeferredResult}. Its caches are then used as if by hand
 * @param values accepts the values that the method could return from a cache
 * @param keyParameters the positions of those that its keys may be made of
 * @param keyLabel see {@link LabelledKey}
 * @param puts whether it has a {@code @CachePut}
 * @param names the caches that its {@code @Cacheable} and {@code @CachePut} name
 * @param reads whether it has a {@code @Cacheable}
 * @param onlyReads whether it has nothing else, and returns one value
 * @param transactional whether it has a {@code @Transactional}
 * @param writes its {@code @CacheEvict} and {@code @CachePut} operations
 * @param soleCache the cache of a plain method whose one {@code @Cacheable} leaves all else to the defaults; otherwise
 *     null
 */
record SpringMethod(
        Class<?> beanClass,
        ReturnKind kind,
        boolean suspends,
        boolean returnsOptional,
        boolean endIsSeen,
        DeclaredType values,
        KeyEncoder keys,
        List<Integer> keyParameters,
        @Nullable String keyLabel,
        boolean hasSecretKey,
        boolean puts,
        Set<String> names,
        boolean reads,
        boolean onlyReads,
        boolean transactional,
        List<CacheOperation> writes,
        @Nullable String soleCache) {

    private static final Pattern VARIABLE = Pattern.compile("#(\\w+)");

    /** {@code sharesNoKey} says that it has no key, and nor has another method of its cache. */
    static SpringMethod of(
            AdvisedMethod advised,
            Class<?> beanClass,
            Collection<CacheOperation> operations,
            KeyEncoder keys,
            boolean sharesNoKey) {
        List<Integer> keyParameters = keyParameters(operations, advised);
        ReturnKind kind = advised.returnKind();

        return new SpringMethod(
                beanClass,
                kind.suspends() ? new ReturnKind(false, kind.adapter(), false, false, false) : kind,
                kind.suspends(),
                advised.method().getReturnType() == Optional.class,
                !kind.isPlain() || advised.whyEndIsUnseen() == null,
                // Spring may store a suspend function's value class boxed or not.
                kind.suspends() ? DeclaredType.ANY : DeclaredType.of(storedType(advised)),
                keys,
                keyParameters,
                sharesNoKey ? advised.toString() : ValueClassParameters.labelOf(advised.method(), keyParameters),
                operations.stream().anyMatch(operation -> mayHaveSecretKey(operation, advised)),
                operations.stream().anyMatch(CachePutOperation.class::isInstance),
                operations.stream()
                        .filter(operation -> !(operation instanceof CacheEvictOperation))
                        .flatMap(operation -> operation.getCacheNames().stream())
                        .collect(Collectors.toSet()),
                operations.stream().anyMatch(CacheableOperation.class::isInstance),
                !kind.isStream() && operations.stream().allMatch(CacheableOperation.class::isInstance),
                advised.transactionAttribute() != null,
                operations.stream()
                        .filter(operation -> !(operation instanceof CacheableOperation))
                        .toList(),
                kind.isPlain() && !advised.method().isVarArgs() && operations.size() == 1
                        ? soleCache(operations.iterator().next())
                        : null);
    }

    static boolean mayHaveSecretKey(CacheOperation operation, AdvisedMethod advised) {
        return SecretNames.areIn(operation.getKey())
                || SecretNames.areIn(advised, keyParameters(List.of(operation), advised));
    }

    private static List<Integer> keyParameters(Collection<CacheOperation> operations, AdvisedMethod advised) {
        return IntStream.range(0, advised.parameterCount())
                .filter(position -> operations.stream().anyMatch(operation -> mayUse(operation, advised, position)))
                .boxed()
                .toList();
    }

    private static boolean mayUse(CacheOperation operation, AdvisedMethod advised, int position) {
        String key = operation.getKey();
        return !(operation instanceof CacheEvictOperation)
                && (key.isBlank()
                        || key.matches("(?s).*(?<![#\\w])args\\b.*")
                        || VARIABLE.matcher(key)
                                .results()
                                .anyMatch(variable -> advised.parameterIndex(variable.group(1)) == position));
    }

    KeyArguments keyArguments(@Nullable Object[] arguments) {
        return reads ? KeyArguments.of(keys, arguments, keyParameters) : KeyArguments.NONE;
    }

    boolean mayReturn(LocalEntry<?> entry) {
        return accepts(entry.value());
    }

    private static @Nullable String soleCache(CacheOperation only) {
        boolean byDefault = Stream.of(
                        only.getKey(),
                        only.getKeyGenerator(),
                        only.getCondition(),
                        only.getCacheManager(),
                        only.getCacheResolver())
                .allMatch(String::isEmpty);
        return byDefault
                        && only instanceof CacheableOperation
                        && only.getCacheNames().size() == 1
                ? only.getCacheNames().iterator().next()
                : null;
    }

    /** Spring stores a stream as a list, and takes only a plain result out of its {@code Optional}. */
    static ResolvableType storedType(AdvisedMethod advised) {
        ReturnKind kind = advised.returnKind();
        return kind.isStream()
                ? ResolvableType.forClassWithGenerics(List.class, advised.valueType())
                : kind.isPlain() ? advised.resultType() : advised.valueType();
    }

    /** A second cache would answer a refresher, which would then reload nothing. */
    boolean refreshable() {
        return onlyReads && names.size() <= 1 && !suspends;
    }

    boolean accepts(@Nullable Object value) {
        return values.test(value) || (returnsOptional && value instanceof Optional);
    }

    @Nullable
    Object asDeclared(@Nullable Object value) {
        return returnsOptional && !(value instanceof Optional) ? Optional.ofNullable(value) : value;
    }
}
