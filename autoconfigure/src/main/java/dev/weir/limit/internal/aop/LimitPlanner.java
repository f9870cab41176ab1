package dev.weir.limit.internal.aop;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.aop.Planner;
import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import dev.weir.internal.expression.AttributeReader;
import dev.weir.internal.expression.Expr;
import dev.weir.limit.RateLimited;
import dev.weir.limit.internal.admission.CallServices;
import dev.weir.limit.internal.model.LimitSettings;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.registry.LimitRegistry;
import dev.weir.limit.internal.registry.LimitRule;
import dev.weir.limit.internal.registry.LimitRules;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a method's {@link RateLimited} annotations into its {@link LimitPlan}. */
public final class LimitPlanner implements Planner<LimitPlan> {

    private static final Pattern PARAMETER_OR_BEAN = Pattern.compile("@|#(?!result\\b|error\\b)");

    private final LimitRegistry registry;
    private final CallServices services;
    private final boolean webFlux;
    private final Map<String, Object> defaultNames = new HashMap<>();

    public LimitPlanner(LimitRegistry registry, CallServices services, boolean webFlux) {
        this.registry = registry;
        this.services = services;
        this.webFlux = webFlux;
    }

    @Override
    public @Nullable LimitPlan plan(AdvisedMethod advised, Problems problems) {
        AttributeReader reader = new AttributeReader(services.expressions(), advised, advised, problems);
        List<RateLimited> onMethod = advised.onMethod(RateLimited.class);
        List<RateLimited> all = new ArrayList<>(onMethod);
        all.addAll(advised.onClass(RateLimited.class));
        boolean methodHasDefaultName = onMethod.stream().anyMatch(a -> a.name().isBlank());
        List<LimitRule> rules = new ArrayList<>();
        Map<NamedLimit, Fallback> fallbacks = new HashMap<>();
        boolean needsEnd = false;
        for (int i = 0; i < all.size(); i++) {
            boolean onClass = i >= onMethod.size();
            if (onClass && advised.hasName(fallbackName(advised, all.get(i)))) {
                continue;
            }
            String name = name(advised, all.get(i), onClass, methodHasDefaultName, reader);
            if (name == null) {
                continue;
            }
            NamedLimit limit = registry.findOrAdd(name);
            if (rules.stream().anyMatch(rule -> rule.limit() == limit)) {
                problems.add(advised, "has two limits named '" + name + "'. Give each @RateLimited its own name");
                continue;
            }
            LimitSettings annotation = reader.settings(all.get(i), LimitSettings.class);
            limit.redefine(definition -> definition.with(advised, annotation));
            LimitSettings settings = limit.definition().settings(annotation);
            String where = advised + ", limit '" + limit.name() + "'";
            rules.add(new LimitRule(
                    limit,
                    settings,
                    new AttributeReader(services.expressions(), where, advised, problems),
                    services.keys()));
            needsEnd |= settings.concurrent() != null || settings.finalCost() != null;
            String fallbackName = settings.fallbackMethod();
            Fallback fallback =
                    fallbackName == null ? null : problems.attempt(advised, () -> Fallback.find(advised, fallbackName));
            if (fallback != null) {
                fallbacks.put(limit, fallback);
            }
        }
        checkHandler(advised, rules, problems);
        if (rules.isEmpty()) {
            return null;
        }
        LimitedMethod method = LimitedMethod.of(advised, new LimitRules(rules));
        String unseen = advised.whyEndIsUnseen();
        if (advised.returnsUnadaptedFlow()) {
            problems.add(advised, "a limit charges each collection, but Weir " + unseen);
        } else if (unseen != null && !method.streamsResponse() && needsEnd) {
            problems.add(advised, "concurrent and finalCost need the end of the call, but Weir " + unseen);
        }
        return new LimitPlan(method, fallbacks, false, services);
    }

    @Override
    public void finish(Collection<Class<?>> beanClasses, Problems problems) {
        registry.finish(beanClasses, problems);
        registry.all().forEach(limit -> checkIfOnlyForCallers(limit, problems));
    }

    /**
     * Checks the expressions of a limit that only {@code RateLimiters.admit} can use. One that names a parameter or a
     * bean is left to its first use, as it may be meant for a bean that this context lacks, in a test slice for
     * example.
     */
    private void checkIfOnlyForCallers(NamedLimit limit, Problems problems) {
        LimitSettings own = limit.definition().properties();
        boolean mayNeedABean = Stream.of(own.key(), own.cost(), own.condition(), own.tier(), own.finalCost())
                        .anyMatch(text ->
                                text != null && PARAMETER_OR_BEAN.matcher(text).find())
                || own.itemCost() != null;
        if (limit.definition().annotations().isEmpty() && !own.selectsRequests() && !mayNeedABean) {
            services.rule(limit, own, problems);
        }
    }

    /** A class's limit does not cover its own fallback. */
    private @Nullable String fallbackName(AdvisedMethod advised, RateLimited annotation) {
        AttributeReader reportedLater = new AttributeReader(services.expressions(), advised, advised, new Problems());
        String name = String.valueOf(reportedLater.text("name", annotation.name()));
        return registry.settings(name, reportedLater.settings(annotation, LimitSettings.class))
                .fallbackMethod();
    }

    private @Nullable String name(
            AdvisedMethod advised, RateLimited annotation, boolean onClass, boolean isTaken, AttributeReader reader) {
        String given = reader.text("name", annotation.name());
        if (given != null && given.contains("/")) {
            reader.mistake("'%1$s' is taken as a name. For a rate, write rate = \"%1$s\"".formatted(given));
            return null;
        }
        String name = reader.name(given != null ? given : advised.defaultName() + (onClass && isTaken ? "-class" : ""));
        // Overloads share their class's unnamed limit, as they have no way to name it apart.
        Object owner = onClass ? advised.type() : advised;
        Object other = given != null || name == null ? null : defaultNames.putIfAbsent(Names.canonical(name), owner);
        if (other != null && !other.equals(owner)) {
            reader.mistake("would get the limit name '" + name + "', as " + other + " does. Give each a name,"
                    + " or both the same name to share one limit");
        }
        return name;
    }

    private void checkHandler(AdvisedMethod advised, List<LimitRule> rules, Problems problems) {
        if (!webFlux || rules.isEmpty() || !advised.isRequestHandler()) {
            return;
        }
        if (advised.returnKind().isPlain()) {
            problems.add(
                    advised, "a limit on this WebFlux handler would block the event loop. Return a Mono or a Flux");
        } else if (!advised.returnKind().hasReactorContext()
                && rules.stream().anyMatch(rule -> rule.uses(Expr.Input.CALLER))) {
            problems.add(advised, "WebFlux has a caller only for a Mono or a Flux. Return Mono.fromFuture(...)");
        }
    }
}
