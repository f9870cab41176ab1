package dev.weir.web.internal;

import dev.weir.internal.config.Problems;
import dev.weir.internal.expression.AttributeReader;
import dev.weir.internal.expression.Expr;
import dev.weir.internal.expression.Expressions;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.limit.internal.model.LimitSettings;
import dev.weir.limit.internal.model.LimitSettings.SecurityStage;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.registry.LimitRule;
import dev.weir.web.internal.caller.RequestPaths;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpMethod;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;
import org.springframework.web.util.pattern.PatternParseException;

/** One limit that {@code paths} applies to HTTP requests. */
record PathRule(
        List<PathPattern> patterns,
        List<PathPattern> excluded,
        Set<String> methods,
        SecurityStage stage,
        LimitRule limit) {

    /** The application's own mappings may ignore letter case. */
    private static final PathPatternParser ANY_CASE = new PathPatternParser();

    static {
        ANY_CASE.setCaseSensitive(false);
    }

    /** Reads a limit that has paths, and notes its mistakes. */
    static PathRule of(NamedLimit limit, Expressions expressions, KeyEncoder keys, Problems problems) {
        LimitSettings settings = limit.definition().settings();
        String where = "weir.limits." + limit.name();
        if (settings.fallbackMethod() != null) {
            problems.add(where, "fallback-method needs a method, and does not go with paths");
        }
        LimitRule rule = new LimitRule(limit, settings, new AttributeReader(expressions, where, null, problems), keys);
        List<PathPattern> patterns = patterns(settings.paths(), ANY_CASE, where + ".paths", problems);
        for (String variable : rule.pathVariables()) {
            Pattern declared = Pattern.compile("\\{\\*?" + Pattern.quote(variable) + "[:}]");
            if (patterns.stream()
                    .noneMatch(pattern ->
                            declared.matcher(pattern.getPatternString()).find())) {
                problems.add(
                        where,
                        "uses caller.pathVariable('%1$s'), but none of its paths has {%1$s}".formatted(variable));
            }
        }
        List<String> excluded = Objects.requireNonNullElse(settings.excludePaths(), List.<String>of()).stream()
                .map(path ->
                        path.strip().replaceFirst("(?<=.)/$", "")) // Requests are matched without a trailing slash.
                .toList();
        return new PathRule(
                patterns,
                patterns(excluded, PathPatternParser.defaultInstance, where + ".exclude-paths", problems),
                methods(settings.methods(), where + ".methods", problems),
                stage(settings.stage(), rule, where, problems),
                rule);
    }

    /**
     * Returns the variables of the first pattern that matches, or null if the rule does not apply. A request counts if either
     * spelling of its path matches, and is left out only if both are excluded, as nobody knows which one its handler goes by.
     */
    @Nullable
    Map<String, String> match(String method, PathContainer sent, PathContainer normal) {
        if (!methods.isEmpty() && !methods.contains(method)) {
            return null;
        }
        for (PathPattern pattern : patterns) {
            PathPattern.PathMatchInfo match =
                    pattern.matchAndExtract(sent); // Spring's handlers take their variables from this one.
            match = match != null || sent.equals(normal) ? match : pattern.matchAndExtract(normal);
            if (match != null) {
                return isExcluded(sent, normal) ? null : match.getUriVariables();
            }
        }
        return null;
    }

    private boolean isExcluded(PathContainer sent, PathContainer normal) {
        PathContainer trimmed = RequestPaths.withoutTrailingSlash(sent);
        return excluded.stream().anyMatch(pattern -> pattern.matches(normal) && pattern.matches(trimmed));
    }

    private static SecurityStage stage(@Nullable SecurityStage given, LimitRule rule, String where, Problems problems) {
        if (rule.uses(Expr.Input.CALLER_IDENTITY)) {
            if (given == SecurityStage.BEFORE_SECURITY) {
                problems.add(
                        where,
                        "uses caller.name, claim or hasRole, which nobody knows before Spring Security. Remove the stage");
            }
            return SecurityStage.AFTER_SECURITY;
        }
        if (given == null && rule.uses(Expr.Input.OTHER_CODE)) {
            LogFactory.getLog(PathRule.class)
                    .warn(
                            where
                                    + " calls other code, and runs before Spring Security, where nobody has signed in yet."
                                    + " If that code needs the user, set stage: after-security. If not, set stage: before-security");
        }
        return Objects.requireNonNullElse(given, SecurityStage.BEFORE_SECURITY);
    }

    private static List<PathPattern> patterns(
            @Nullable List<String> paths, PathPatternParser parser, String where, Problems problems) {
        return Objects.requireNonNullElse(paths, List.<String>of()).stream()
                .map(path -> problems.<PathPattern>attempt(where, () -> pattern(path.strip(), parser)))
                .filter(Objects::nonNull)
                .toList();
    }

    private static PathPattern pattern(String path, PathPatternParser parser) {
        if (!path.startsWith("/")) {
            throw new IllegalArgumentException("'" + path + "' must start with a slash, as /api/** does");
        }
        try {
            return parser.parse(path);
        } catch (PatternParseException ex) {
            throw new IllegalArgumentException("'" + path + "' is not a path pattern: " + ex.getMessage(), ex);
        }
    }

    private static Set<String> methods(@Nullable List<String> typed, String where, Problems problems) {
        Set<String> methods = new HashSet<>();
        for (String method : Objects.requireNonNullElse(typed, List.<String>of())) {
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
