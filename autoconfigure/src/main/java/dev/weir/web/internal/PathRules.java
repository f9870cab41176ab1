package dev.weir.web.internal;

import dev.weir.internal.aop.Call;
import dev.weir.internal.aop.Caller;
import dev.weir.internal.config.Problems;
import dev.weir.internal.expression.AttributeReader;
import dev.weir.internal.expression.Expr;
import dev.weir.internal.expression.Expressions;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.LimitSettings;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.registry.LimitRegistry;
import dev.weir.limit.internal.registry.LimitRule;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import org.springframework.http.HttpMethod;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;
import org.springframework.web.util.pattern.PatternParseException;

/** The limits that {@code paths} applies to HTTP requests. */
public final class PathRules {

    private record Rule(List<PathPattern> patterns, Set<String> methods, LimitRule limit) {
        boolean matches(String method, PathContainer path) {
            return (methods.isEmpty() || methods.contains(method))
                    && patterns.stream().anyMatch(pattern -> pattern.matches(path));
        }
    }

    private final List<Rule> rules;

    private PathRules(List<Rule> rules) {
        this.rules = rules;
    }

    /** Reads every limit that has paths, and notes its mistakes. */
    public static PathRules of(LimitRegistry registry, Expressions expressions, KeyEncoder keys, Problems problems) {
        List<Rule> rules = new ArrayList<>();
        for (NamedLimit limit : registry.all()) {
            LimitSettings settings = limit.definition().settings();
            String where = "weir.limits." + limit.name();
            if (settings.paths() == null) {
                if (settings.methods() != null) {
                    problems.add(where, "methods narrows paths, and there are none. Add paths, such as /**");
                }
                continue;
            }
            if (settings.finalCost() != null || settings.fallbackMethod() != null) {
                problems.add(where, "final-cost and fallback-method need a method, and do not go with paths");
            }
            LimitRule rule =
                    new LimitRule(limit, settings, new AttributeReader(expressions, where, null, problems), keys);
            List<PathPattern> patterns = settings.paths().stream()
                    .map(path -> problems.<PathPattern>attempt(where + ".paths", () -> pattern(path.strip())))
                    .filter(Objects::nonNull)
                    .toList();
            List<String> methods = Objects.requireNonNullElse(settings.methods(), List.of());
            rules.add(new Rule(patterns, methods(methods, where + ".methods", problems), rule));
        }
        return new PathRules(rules);
    }

    /** Keeps the rules for one side of Spring Security. Those that need {@code caller.name} come after it. */
    public PathRules afterSecurity(boolean after) {
        return new PathRules(rules.stream()
                .filter(rule -> rule.limit().uses(Expr.Input.CALLER_NAME) == after)
                .toList());
    }

    boolean isEmpty() {
        return rules.isEmpty();
    }

    List<PermitRequest> requests(String method, PathContainer path, Caller caller) {
        List<LimitRule> matching = rules.stream()
                .filter(rule -> rule.matches(method, path))
                .map(Rule::limit)
                .toList();
        return LimitRule.requests(matching, new Call(new Object[0], caller));
    }

    private static PathPattern pattern(String path) {
        if (!path.startsWith("/")) {
            throw new IllegalArgumentException("'" + path + "' must start with a slash, as /api/** does");
        }
        try {
            return PathPatternParser.defaultInstance.parse(path);
        } catch (PatternParseException ex) {
            throw new IllegalArgumentException("'" + path + "' is not a path pattern: " + ex.getMessage(), ex);
        }
    }

    private static Set<String> methods(List<String> typed, String where, Problems problems) {
        Set<String> methods = new HashSet<>();
        for (String method : typed) {
            String name = method.strip().toUpperCase(Locale.ROOT);
            if (!Arrays.asList(HttpMethod.values()).contains(HttpMethod.valueOf(name))) {
                problems.add(where, "'" + method + "' is not one of " + Arrays.toString(HttpMethod.values()));
            }
            methods.add(name);
        }
        if (methods.contains("GET")) {
            methods.add("HEAD"); // It runs the same handler.
        }
        return methods;
    }
}
