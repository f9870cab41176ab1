package dev.weir.limit.internal;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.aop.Planner;
import dev.weir.internal.aop.ReturnKind;
import dev.weir.internal.config.Durations;
import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import dev.weir.internal.expression.Expressions;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.limit.RateLimited;
import java.lang.annotation.Annotation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Reads a method's {@link RateLimited} annotations into its {@link LimitPlan}. */
public final class LimitPlanner implements Planner<LimitPlan> {

    private final LimitRegistry registry;
    private final Expressions expressions;
    private final KeyEncoder keys;
    private final boolean webFlux;
    private final Map<String, Object> defaultNames = new HashMap<>();

    public LimitPlanner(LimitRegistry registry, Expressions expressions, KeyEncoder keys, boolean webFlux) {
        this.registry = registry;
        this.expressions = expressions;
        this.keys = keys;
        this.webFlux = webFlux;
    }

    @Override
    public List<Class<? extends Annotation>> annotations() {
        return List.of(RateLimited.class);
    }

    @Override
    public @Nullable LimitPlan plan(AdvisedMethod site, Problems problems) {
        List<RateLimited> onMethod = site.onMethod(RateLimited.class);
        List<RateLimited> all = new ArrayList<>(onMethod);
        all.addAll(site.onClass(RateLimited.class));
        boolean methodHasDefaultName = onMethod.stream().anyMatch(a -> a.name().isBlank());
        List<LimitRule> rules = new ArrayList<>();
        Map<NamedLimit, Fallback> fallbacks = new HashMap<>();
        for (int i = 0; i < all.size(); i++) {
            boolean onClass = i >= onMethod.size();
            if (onClass && site.method().getName().equals(fallbackName(site, all.get(i)))) {
                continue;
            }
            String name = name(site, all.get(i), onClass, methodHasDefaultName, problems);
            if (name == null) {
                continue;
            }
            NamedLimit limit = registry.forAnnotation(name);
            if (rules.stream().anyMatch(rule -> rule.limit() == limit)) {
                problems.add(site, "has two limits named '" + name + "'. Give each @RateLimited its own name");
                continue;
            }
            LimitSettings settings = limit.declare(site, read(site, all.get(i), problems));
            rules.add(new LimitRule(limit, settings, site, expressions, keys, problems));
            String fallbackName = settings.fallbackMethod();
            Fallback fallback =
                    fallbackName == null ? null : problems.attempt(site, () -> Fallback.find(site, fallbackName));
            if (fallback != null) {
                fallbacks.put(limit, fallback);
            }
        }
        checkHandler(site, rules, problems);
        return rules.isEmpty() ? null : new LimitPlan(site, rules, fallbacks);
    }

    @Override
    public void finish(Problems problems) {
        registry.finish(problems);
    }

    /** A class's limit does not cover its own fallback. */
    private @Nullable String fallbackName(AdvisedMethod site, RateLimited annotation) {
        Problems reportedLater = new Problems();
        NamedLimit limit =
                registry.find(String.valueOf(expressions.text(site, "name", annotation.name(), reportedLater)));
        LimitSettings own = read(site, annotation, reportedLater);
        return (limit != null ? limit.settings(own) : own.over(registry.defaults())).fallbackMethod();
    }

    private @Nullable String name(
            AdvisedMethod site,
            RateLimited annotation,
            boolean onClass,
            boolean methodHasDefaultName,
            Problems problems) {
        String given = expressions.text(site, "name", annotation.name(), problems);
        if (given != null && given.contains("/")) {
            problems.add(site, "'%1$s' is taken as a name. For a rate, write rate = \"%1$s\"".formatted(given));
            return null;
        }
        String name = given != null ? given : site.defaultName() + (onClass && methodHasDefaultName ? "-class" : "");
        String invalid = Names.whyInvalid(name);
        if (invalid != null) {
            problems.add(site, invalid);
            return null;
        }
        // Overloads share their class's unnamed limit, as they have no way to name it apart.
        Object owner = onClass ? site.type() : site;
        Object other = given != null ? null : defaultNames.putIfAbsent(Names.canonical(name), owner);
        if (other != null && !other.equals(owner)) {
            problems.add(
                    site,
                    "would get the limit name '" + name + "', as " + other + " does. Give each a name,"
                            + " or both the same name to share one limit");
        }
        return name;
    }

    private void checkHandler(AdvisedMethod site, List<LimitRule> rules, Problems problems) {
        if (!webFlux || rules.isEmpty() || !site.isRequestHandler()) {
            return;
        }
        if (site.returnKind() == ReturnKind.PLAIN) {
            problems.add(site, "a limit on this WebFlux handler would block the event loop. Return a Mono or a Flux");
        } else if (site.returnKind() == ReturnKind.FUTURE && rules.stream().anyMatch(LimitRule::usesCaller)) {
            problems.add(site, "WebFlux has a caller only for a Mono or a Flux. Return Mono.fromFuture(...)");
        }
    }

    private LimitSettings read(AdvisedMethod site, RateLimited annotation, Problems problems) {
        BiFunction<String, String, @Nullable String> text =
                (attribute, raw) -> expressions.text(site, attribute, raw, problems);
        String capacity = text.apply("capacity", annotation.capacity());
        String maxWait = text.apply("maxWait", annotation.maxWait());
        if (annotation.algorithm().length > 1
                || annotation.outbound().length > 1
                || annotation.onRedisFailure().length > 1) {
            problems.add(site, "algorithm, outbound and onRedisFailure take one value each");
        }
        return new LimitSettings(
                text.apply("rate", annotation.rate()),
                capacity == null ? null : problems.attempt(site, () -> capacity(capacity)),
                annotation.algorithm().length == 0 ? null : annotation.algorithm()[0],
                text.apply("key", annotation.key()),
                text.apply("cost", annotation.cost()),
                text.apply("condition", annotation.condition()),
                text.apply("tier", annotation.tier()),
                maxWait == null ? null : problems.attempt(site + ", maxWait", () -> Durations.parse(maxWait)),
                text.apply("finalCost", annotation.finalCost()),
                annotation.outbound().length == 0 ? null : annotation.outbound()[0],
                text.apply("fallbackMethod", annotation.fallbackMethod()),
                annotation.onRedisFailure().length == 0 ? null : annotation.onRedisFailure()[0],
                null,
                null,
                null,
                null,
                null,
                null);
    }

    private static Long capacity(String text) {
        if (!text.matches("-?\\d{1,18}")) {
            throw new IllegalArgumentException("capacity '" + text + "' is not a whole number");
        }
        return Long.valueOf(text);
    }
}
