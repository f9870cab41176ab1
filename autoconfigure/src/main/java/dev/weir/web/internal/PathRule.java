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

/** One limit that applies to the HTTP requests which its patterns match. */
record PathRule(
        List<Target> targets, List<PathPattern> excluded, Set<String> methods, Checkpoint checkpoint, LimitRule limit) {

    /**
     * A path in one place.
     *
     * @param place a route's id or an origin, in lower case, where {@code *} stands for any text; empty for a plain path
     */
    record Target(String place, PathPattern path) {}

    /**
     * Returns the variables of the first pattern that matches, or null if the rule does not apply. A request counts if either
     * spelling of its path matches, and is left out only if both are excluded, as nobody knows which one its handler goes by.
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
