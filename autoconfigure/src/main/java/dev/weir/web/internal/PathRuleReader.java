package dev.weir.web.internal;

import dev.weir.internal.Classpath;
import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import dev.weir.internal.expression.Expr;
import dev.weir.limit.internal.model.LimitSettings;
import dev.weir.limit.internal.model.LimitSettings.SecurityStage;
import dev.weir.limit.internal.registry.LimitRule;
import dev.weir.web.internal.PathRule.Target;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpMethod;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;
import org.springframework.web.util.pattern.PatternParseException;

/** Reads a limit that has paths, routes or urls, and notes its mistakes. */
record PathRuleReader(LimitRule rule, LimitSettings settings, String where, Problems problems) {

    private static final Pattern URL =
            Pattern.compile("(?i)(https?)://((?:[\\w.*-]+|\\[[\\da-f:]+])(?::(?:\\d{1,5}|\\*))?)(/[^?#]*)?");
    private static final Pattern PORT = Pattern.compile(":(\\d+|\\*)$");

    private static final boolean HAS_SECURITY = Classpath.has("org.springframework.security.web.FilterChainProxy");

    /** The application's own mappings may ignore letter case. */
    private static final PathPatternParser ANY_CASE = new PathPatternParser();

    static {
        ANY_CASE.setCaseSensitive(false);
    }

    PathRuleReader(LimitRule rule, Problems problems) {
        this(
                rule,
                rule.limit().definition().settings(),
                "weir.limits." + rule.limit().name(),
                problems);
    }

    PathRule read() {
        if (settings.fallbackMethod() != null) {
            problems.add(where, "fallback-method needs a method, and does not go with paths, routes or urls");
        }
        List<Target> targets = targets();
        for (String variable : settings.routes() == null ? rule.pathVariables() : List.<String>of()) {
            Pattern declared = Pattern.compile("\\{\\*?" + Pattern.quote(variable) + "[:}]");
            if (targets.stream()
                    .noneMatch(target ->
                            declared.matcher(target.path().getPatternString()).find())) {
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
                targets,
                patterns(excluded, PathPatternParser.defaultInstance, ".exclude-paths"),
                methods(),
                checkpoint(),
                rule);
    }

    private List<Target> targets() {
        if (settings.urls() != null) {
            if (settings.paths() != null || settings.routes() != null) {
                problems.add(
                        where,
                        "urls are for outgoing requests, and paths and routes for incoming ones. Use two limits");
            }
            return settings.urls().stream()
                    .map(url -> problems.<Target>attempt(where + ".urls", () -> url(url.strip())))
                    .filter(Objects::nonNull)
                    .toList();
        }
        List<PathPattern> paths =
                patterns(Objects.requireNonNullElse(settings.paths(), List.of("/**")), ANY_CASE, ".paths");
        return Objects.requireNonNullElse(settings.routes(), List.of("")).stream()
                .flatMap(route ->
                        paths.stream().map(path -> new Target(route.strip().toLowerCase(Locale.ROOT), path)))
                .toList();
    }

    /** An origin with no path stands for all of its paths. */
    private static Target url(String url) {
        Matcher parts = URL.matcher(url);
        if (!parts.matches()) {
            throw new IllegalArgumentException(
                    "'" + Names.printable(url)
                            + "' is not a URL pattern. Write a scheme, a host and a path with no query, such as https://api.vendor.example/**");
        }
        String path = parts.group(3) == null || parts.group(3).equals("/") ? "/**" : parts.group(3);
        return new Target(origin(parts.group(1), parts.group(2)), pattern(path, ANY_CASE));
    }

    /** Returns one spelling for each origin, which always has a port. */
    static String origin(@Nullable String scheme, String hostAndPort) {
        String port = PORT.matcher(hostAndPort).find() ? "" : "https".equalsIgnoreCase(scheme) ? ":443" : ":80";
        return (scheme + "://" + hostAndPort + port).toLowerCase(Locale.ROOT);
    }

    private Checkpoint checkpoint() {
        if (settings.urls() == null && settings.routes() == null) {
            return stage(settings.stage());
        }
        if (settings.stage() == SecurityStage.BEFORE_SECURITY) {
            problems.add(where, "routes and urls are always checked after Spring Security. Remove the stage");
        }
        return settings.urls() != null ? Checkpoint.OUTGOING : Checkpoint.ROUTE;
    }

    /**
     * A rule runs before Spring Security, so that requests which fail to sign in count too. It runs after it if it uses
     * the caller's identity, or if its {@code stage} says so. It then never sees a login that Spring Security answers
     * itself.
     */
    private Checkpoint stage(@Nullable SecurityStage given) {
        if (rule.uses(Expr.Input.CALLER_IDENTITY)) {
            if (given == SecurityStage.BEFORE_SECURITY) {
                problems.add(
                        where,
                        "uses caller.name, claim or hasRole, which nobody knows before Spring Security. Remove the stage");
            }
            return Checkpoint.AFTER_SECURITY;
        }
        if (given == null && rule.uses(Expr.Input.OTHER_CODE) && HAS_SECURITY) {
            problems.add(
                    where,
                    "calls other code, and Weir cannot tell whether that needs the signed-in user. If it does, set"
                            + " stage: after-security. If not, set stage: before-security, so that failed logins count too");
        }
        return given == SecurityStage.AFTER_SECURITY ? Checkpoint.AFTER_SECURITY : Checkpoint.BEFORE_SECURITY;
    }

    private List<PathPattern> patterns(List<String> paths, PathPatternParser parser, String property) {
        return paths.stream()
                .map(path -> problems.<PathPattern>attempt(where + property, () -> pattern(path.strip(), parser)))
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

    private Set<String> methods() {
        Set<String> methods = new HashSet<>();
        for (String method : Objects.requireNonNullElse(settings.methods(), List.<String>of())) {
            String name = method.strip().toUpperCase(Locale.ROOT);
            if (!Arrays.asList(HttpMethod.values()).contains(HttpMethod.valueOf(name))) {
                problems.add(
                        where + ".methods", "'" + method + "' is not one of " + Arrays.toString(HttpMethod.values()));
            }
            methods.add(name);
        }
        if (methods.contains("GET")) {
            methods.add("HEAD"); // It runs the same handler.
        }
        return methods;
    }
}
