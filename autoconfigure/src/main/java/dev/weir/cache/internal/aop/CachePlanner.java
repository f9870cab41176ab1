package dev.weir.cache.internal.aop;

import dev.weir.cache.Cached;
import dev.weir.cache.Invalidates;
import dev.weir.cache.internal.codec.ValueCodec;
import dev.weir.cache.internal.codec.graph.GraphCodec;
import dev.weir.cache.internal.codec.json.ValueCodecs;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.core.TypedCache;
import dev.weir.cache.internal.local.Terms;
import dev.weir.cache.internal.model.CachePolicies;
import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.aop.Planner;
import dev.weir.internal.config.Misspellings;
import dev.weir.internal.config.Problems;
import dev.weir.internal.expression.AttributeReader;
import dev.weir.internal.expression.Expr;
import dev.weir.internal.expression.Expr.Stage;
import dev.weir.internal.expression.Expressions;
import dev.weir.internal.expression.SecretNames;
import dev.weir.internal.key.KeyEncoder;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** Reads a method's cache annotations into its plan, and notes their mistakes. */
public final class CachePlanner implements Planner<CachePlan> {

    private final CacheRegistry registry;
    private final ValueCodecs codecs;
    private final KeyEncoder keys;
    private final Expressions expressions;
    private final Declarations declarations;
    private final KeyChecks keyChecks;
    private final SharedEntries sharedEntries = new SharedEntries();

    public CachePlanner(
            CacheRegistry registry,
            CachePolicies policies,
            ValueCodecs codecs,
            KeyEncoder keys,
            Expressions expressions,
            Supplier<List<String>> springNames) {
        this.registry = registry;
        this.codecs = codecs;
        this.keys = keys;
        this.expressions = expressions;
        this.keyChecks = new KeyChecks(keys);
        this.declarations = new Declarations(registry, policies, springNames);
    }

    @Override
    public @Nullable CachePlan plan(AdvisedMethod advised, Problems problems) {
        boolean isPublic = Modifier.isPublic(advised.method().getModifiers());
        List<Invalidates> invalidates = new ArrayList<>(advised.onMethod(Invalidates.class));
        List<Cached> cached = advised.onMethod(Cached.class);
        if (cached.isEmpty() && isPublic) {
            if (invalidates.isEmpty() && !returnsNothing(advised)) {
                cached = advised.onClass(Cached.class);
            }
            if (cached.isEmpty()) {
                invalidates.addAll(advised.onClass(Invalidates.class));
            }
        }
        if (cached.isEmpty() && invalidates.isEmpty()) {
            return null;
        }
        if (!cached.isEmpty() && advised.returnKind().isStream()) {
            problems.add(
                    advised,
                    "@Cached does not take a Flux or another stream. Return a Mono with collectList(), or in Kotlin a list");
            return null;
        }
        String unseen = invalidates.isEmpty() ? null : advised.whyEndIsUnseen();
        if (unseen != null) {
            problems.add(advised, "@Invalidates must follow the write, but " + unseen);
        }
        Attributes attributes =
                new Attributes(advised, new AttributeReader(expressions, advised, advised, problems), keys);
        List<InvalidationRule> rules = invalidates.stream()
                .map(one -> rule(advised, one, attributes, problems))
                .toList();
        if (advised.returnKind().isStream() && rules.stream().anyMatch(InvalidationRule::usesResult)) {
            problems.add(
                    advised,
                    "@Invalidates uses #result, which a stream does not have. Use a parameter, or return a Mono");
        }
        CachedMethod plan = cached.isEmpty() ? null : cached(advised, cached.get(0), attributes, problems);

        return new CachePlan(registry, advised.returnKind(), plan, rules, expressions.usesIdentity(advised));
    }

    @Override
    public void finish(Collection<Class<?>> beanClasses, Problems problems) {
        declarations.finish(beanClasses, problems);
        keyChecks.finish(
                name -> declarations.isSpringName(name) || Misspellings.isConstantIn(beanClasses, name), problems);
    }

    private @Nullable CachedMethod cached(
            AdvisedMethod advised, Cached cached, Attributes attributes, Problems problems) {
        String name = attributes.name(cached.name());
        NamedCache cache = declarations.cached(advised, name, cached, attributes.reader());
        Expr key = attributes.key(cached.key(), Stage.BEFORE);
        Expr condition = attributes.condition("condition", cached.condition(), Stage.BEFORE);
        Tags tags = attributes.tags(cached.tags(), Stage.BEFORE);

        Expr ids = attributes.expression("each", cached.each(), Stage.BEFORE);
        if (returnsNothing(advised)) {
            problems.add(advised, "@Cached needs a method that returns a value. To remove entries, use @Invalidates");
            return null;
        }
        Class<?> returnType = advised.valueType().toClass();
        ResolvableType valueType = advised.resultType();
        EachParameter each = ids == null ? null : each(advised, ids, key, problems);
        if (cached.key().isBlank() && (each != null || cached.each().isBlank())) {
            attributes.checkArgumentsAsKey();
        }
        if (ids != null && each == null) {
            return null;
        }
        ResolvableType stored = each == null ? valueType : valueType.asMap().getGeneric(1);
        Expr unless = attributes.condition("unless", cached.unless(), Stage.AFTER_RETURN);
        ValueCodec<Object> codec = codecs.of(stored);
        // A class of the application's that happens to be a Callable is a value like any other.
        if (codec instanceof GraphCodec
                && (advised.whyEndIsUnseen() != null || advised.returnKind().waitsForFuture())) {
            problems.add(
                    advised,
                    "@Cached cannot answer with a " + advised.returnType()
                            + ". Return a CompletableFuture or a Mono of the value");
            return null;
        }
        codecs.trust(advised.type(), stored);
        cache.declareType(name != null ? name : advised.defaultName(), stored);
        List<ResolvableType> keyTypes = new ArrayList<>(
                cached.key().isBlank()
                        ? KeyChecks.argumentsOf(advised)
                        : List.of(key == null ? ResolvableType.NONE : key.type()));
        if (each != null && key == null) {
            keyTypes.set(each.index(), EachParameter.elementType(keyTypes.get(each.index())));
        }
        keyChecks.reads(advised, cache.name(), keyTypes);
        MethodKey methodKey = MethodKey.of(advised, key, keys);
        boolean byClass = advised.onMethod(Cached.class).isEmpty();
        if (name != null) {
            sharedEntries.check(
                    new SharedEntries.Reader(
                            advised, cache.name(), codec.shape(), methodKey, keyTypes, byClass, each != null),
                    problems);
        }
        if (SecretNames.areIn(key == null ? null : key.text()) || SecretNames.areIn(advised, methodKey.parameters())) {
            cache.uses().hideKeys();
        }
        TypedCache<Object> typed = registry.open(cache.name(), codec, cached.copy());
        // A map and an Optional can say that there is no value. Any other method may throw instead.
        Terms terms = Terms.of(
                Integer.toHexString(advised.toString().hashCode()), each != null || returnType == Optional.class);
        return new CachedMethod(
                cache, typed, advised.returnKind(), returnType, methodKey, terms, condition, unless, tags, each, null);
    }

    private static @Nullable EachParameter each(
            AdvisedMethod advised, Expr ids, @Nullable Expr key, Problems problems) {
        ResolvableType element = EachParameter.elementType(ids.type());
        ResolvableType map = advised.valueType();
        Class<?> keyType = map.asMap().getGeneric(0).toClass();
        if (ids.parameterIndex() < 0 || element.equals(ResolvableType.NONE)) {
            problems.add(
                    advised, "each \"" + ids.text() + "\" must name a collection or array parameter, such as #ids");
        } else if (key != null) {
            problems.add(
                    advised,
                    "each and key exclude one another: an id's key is the arguments, with that id in place of the collection. Remove key");
        } else if (!Map.class.isAssignableFrom(map.toClass()) || !ClassUtils.isAssignable(keyType, element.toClass())) {
            problems.add(
                    advised,
                    "with each, the method must return a Map from its ids (" + element + ") to values, not " + map);
        } else {
            EachParameter each =
                    new EachParameter(ids.parameterIndex(), ids.type().toClass(), map.toClass(), keyType);
            return problems.attempt(advised, () -> each.asDeclared(new LinkedHashMap<>())) == null ? null : each;
        }
        return null;
    }

    private InvalidationRule rule(
            AdvisedMethod advised, Invalidates invalidates, Attributes attributes, Problems problems) {
        // A Spring cache's name is any text.
        String name = registry.servesSpring()
                ? attributes.reader().text("name", invalidates.name())
                : attributes.name(invalidates.name());
        boolean byKey = !invalidates.key().isBlank() || !invalidates.each().isBlank();
        boolean byArguments = !byKey && !invalidates.all() && invalidates.tags().length == 0;
        if (invalidates.name().isBlank() && (byKey || byArguments || invalidates.all())) {
            problems.add(advised, "@Invalidates needs the name of the cache, unless it has only tags");
        }
        if (byKey && invalidates.all()) {
            problems.add(advised, "@Invalidates has all = true and also key or each. Keep one of them");
        }
        if (byArguments) {
            attributes.checkArgumentsAsKey();
        }
        NamedCache cache = name == null ? null : declarations.invalidated(advised, name);
        Expr key = attributes.key(invalidates.key(), Stage.AFTER_RETURN);
        Expr each = attributes.keys(invalidates.each());
        if (cache != null && (byArguments || key != null)) {
            keyChecks.invalidates(
                    advised, cache.name(), key != null ? List.of(key.type()) : KeyChecks.argumentsOf(advised));
        }
        if (cache != null && each != null) {
            keyChecks.invalidates(advised, cache.name(), List.of(EachParameter.elementType(each.type())));
        }
        return new InvalidationRule(
                registry,
                keys,
                cache,
                key,
                each,
                invalidates.all(),
                attributes.tags(invalidates.tags(), Stage.AFTER_RETURN),
                attributes.condition("condition", invalidates.condition(), Stage.AFTER_RETURN),
                null);
    }

    private static boolean returnsNothing(AdvisedMethod advised) {
        return ClassUtils.isVoidType(advised.valueType().toClass());
    }
}
