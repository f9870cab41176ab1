package dev.weir.web.internal;

import dev.weir.internal.aop.Call;
import dev.weir.internal.config.Problems;
import dev.weir.internal.expression.Expressions;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.engine.Admissions;
import dev.weir.limit.internal.model.LimitSettings;
import dev.weir.limit.internal.model.LimitSettings.SecurityStage;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.registry.LimitRegistry;
import dev.weir.limit.internal.registry.LimitRule;
import dev.weir.web.internal.caller.HttpCaller;
import dev.weir.web.internal.caller.RequestPaths;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;

/** The limits that {@code paths} applies to HTTP requests. */
public final class PathRules {

    private final List<PathRule> rules;
    private final Admissions admissions;

    private PathRules(List<PathRule> rules, Admissions admissions) {
        this.rules = rules;
        this.admissions = admissions;
    }

    /** Reads every limit that has paths, and notes its mistakes. */
    public static PathRules of(
            LimitRegistry registry,
            Admissions admissions,
            Expressions expressions,
            KeyEncoder keys,
            Problems problems) {
        List<PathRule> rules = new ArrayList<>();
        for (NamedLimit limit : registry.all()) {
            LimitSettings settings = limit.definition().settings();
            if (settings.paths() != null) {
                rules.add(PathRule.of(limit, expressions, keys, problems));
            } else if (settings.refinesPaths()) {
                problems.add(
                        "weir.limits." + limit.name(),
                        "methods, exclude-paths and stage describe paths, and there are none. Add paths, such as /**");
            }
        }
        return new PathRules(rules, admissions);
    }

    /** Keeps the rules for one side of Spring Security. */
    public PathRules at(SecurityStage stage) {
        return new PathRules(
                rules.stream().filter(rule -> rule.stage() == stage).toList(), admissions);
    }

    public boolean isEmpty() {
        return rules.isEmpty();
    }

    /** Returns what a request asks of these rules, or null if nothing. Its permits are released when its response ends. */
    public @Nullable PathCall match(HttpCaller caller) {
        PathContainer sent = caller.request().path();
        PathContainer normal = RequestPaths.normalize(sent);
        Map<LimitRule, Call> calls = new LinkedHashMap<>();
        List<PermitRequest> requests = new ArrayList<>();
        for (PathRule rule : rules) {
            Map<String, String> variables = rule.match(caller.method(), sent, normal);
            if (variables != null) {
                Call call = new Call(new Object[0], caller.withPathVariables(variables));
                calls.put(rule.limit(), call);
                rule.limit().addRequests(requests, call, admissions.hasListeners(), false);
            }
        }
        if (PermitRequest.anyHasPermit(requests)) {
            caller.releaseAtEnd(requests, admissions);
        }
        return requests.isEmpty() ? null : new PathCall(calls, requests, admissions, caller);
    }
}
