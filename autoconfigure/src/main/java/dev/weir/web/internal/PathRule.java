package dev.weir.web.internal;

import dev.weir.limit.internal.registry.LimitRule;
import dev.weir.web.internal.caller.RequestPaths;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.util.PatternMatchUtils;
import org.springframework.web.util.pattern.PathPattern;

/**
 * One limit that applies to the HTTP requests which its patterns match. The patterns are Spring's. They leave out the
 * context path, but include any {@code spring.mvc.servlet.path}. A rule for {@code GET} also covers {@code HEAD}.
 *
 * <p>A client cannot dodge a rule by spelling the path differently. A trailing or doubled slash, {@code .} and {@code
 * ..}, another letter case, percent-encoding and {@code ;parameters} all still match. An excluded path is stricter: it
 * may differ only in a trailing slash, its encoding and its parameters.
 */
record PathRule(
        List<Target> targets, List<PathPattern> excluded, Set<String> methods, Checkpoint checkpoint, LimitRule limit) {

    /**
     * A path in one place.
     *
     * @param place a route's id or an origin, in lower case, where {@code *} stands for any text; empty for a plain
     *     path
     */
    record Target(String place, PathPattern path) {}

    /**
     * Returns the variables of the first pattern that matches, or null if the rule does not apply. The handler may be
     * chosen by the path as sent or by its normal form. So a request counts if either matches, and is left out only if
     * both are excluded.
     */
    @Nullable
    Map<String, String> match(String place, String method, PathContainer sent, PathContainer normal) {
        if (!methods.isEmpty() && !methods.contains(method)) {
            return null;
        }
        for (Target target : targets) {
            if (!PatternMatchUtils.simpleMatch(target.place(), place)) {
                continue;
            }
            PathPattern pattern = target.path();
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
}
