package dev.weir.web.internal;

import dev.weir.internal.aop.Call;
import dev.weir.internal.aop.Caller;
import dev.weir.internal.config.Problems;
import dev.weir.internal.expression.Expr;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.registry.LimitRule;
import dev.weir.limit.internal.registry.PathLimit;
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

/** The limits that {@code paths} applies at one point of the filter chain. */
public final class PathRules {

    private record Rule(List<PathPattern> patterns, Set<String> methods, LimitRule limit) {
        boolean matches(String method, PathContainer path) {
            return (methods.isEmpty() || methods.contains(method))
                    && patterns.stream().anyMatch(pattern -> pattern.matches(path));
        }
    }

    private final List<Rule> rules = new ArrayList<>();

    /** Keeps the limits that need {@code caller.name}, or else those that do not. */
    public PathRules(List<PathLimit> limits, boolean afterSecurity, Problems problems) {
        for (PathLimit limit : limits) {
            if (limit.rule().uses(Expr.Input.CALLER_NAME) == afterSecurity) {
                String where = "weir.limits." + limit.name();
                List<PathPattern> patterns = limit.paths().stream()
                        .map(path -> problems.<PathPattern>attempt(where + ".paths", () -> pattern(path.strip())))
                        .filter(Objects::nonNull)
                        .toList();
                rules.add(new Rule(patterns, methods(limit.methods(), where + ".methods", problems), limit.rule()));
            }
        }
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
