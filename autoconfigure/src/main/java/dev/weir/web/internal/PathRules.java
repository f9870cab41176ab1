package dev.weir.web.internal;

import dev.weir.internal.aop.Call;
import dev.weir.internal.caller.CallerView;
import dev.weir.internal.config.Problems;
import dev.weir.internal.expression.Expr;
import dev.weir.limit.internal.admission.CallerLimits;
import dev.weir.limit.internal.model.LimitSettings;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.registry.LimitRefresh;
import dev.weir.limit.internal.registry.LimitRegistry;
import dev.weir.limit.internal.registry.LimitRule;
import dev.weir.web.internal.caller.RequestPaths;
import java.net.URI;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.springframework.http.server.PathContainer;
import reactor.util.context.ContextView;

/** The limits that {@code paths}, {@code routes} and {@code urls} apply to HTTP requests. */
public final class PathRules {

    /** The rules that a request matches, each with the variables of its pattern. */
    public record Matches(Map<LimitRule, Map<String, String>> variables) {

        public boolean isEmpty() {
            return variables.isEmpty();
        }

        public boolean useIdentity() {
            return variables.keySet().stream().anyMatch(rule -> rule.uses(Expr.Input.CALLER_IDENTITY));
        }

        public boolean haveFinalCost() {
            return variables.keySet().stream().anyMatch(LimitRule::settles);
        }

        /** Returns what each rule's expressions see. */
        public Map<LimitRule, Call> calls(CallerView caller, ContextView context) {
            Map<LimitRule, Call> calls = new LinkedHashMap<>();
            variables.forEach((rule, own) -> calls.put(rule, new Call(new Object[0], caller.with(own), context)));
            return calls;
        }
    }

    private volatile Map<Checkpoint, List<PathRule>> rules = Map.of();

    /** Reads every limit that selects requests, now and after each refresh, and notes its mistakes. */
    public PathRules(LimitRegistry registry, CallerLimits limits, LimitRefresh refresh, Problems problems) {
        read(registry, limits, problems);
        refresh.afterEach(mistakes -> read(registry, limits, mistakes));
    }

    /** A limit with a mistake keeps the rule that it had. */
    private synchronized void read(LimitRegistry registry, CallerLimits limits, Problems problems) {
        List<PathRule> read = new ArrayList<>();
        for (NamedLimit limit : registry.all()) {
            LimitSettings settings = limit.definition().settings();
            Problems mistakes = new Problems();
            PathRule rule = settings.selectsRequests()
                    ? new PathRuleReader(limits.rule(limit, mistakes), mistakes).read()
                    : null;
            if (rule == null && settings.refinesPaths()) {
                mistakes.add(
                        "weir.limits." + limit.name(),
                        "methods, exclude-paths and stage describe paths, and there are none. Add paths, such as /**");
            }
            if (!mistakes.isEmpty()) {
                rules.values().stream()
                        .flatMap(List::stream)
                        .filter(old -> old.limit().limit() == limit)
                        .forEach(read::add);
            } else if (rule != null) {
                read.add(rule);
            }
            problems.addAll(mistakes);
        }
        rules = read.stream().collect(Collectors.groupingBy(PathRule::checkpoint));
    }

    public boolean anyAt(Checkpoint checkpoint) {
        return rules.containsKey(checkpoint);
    }

    public boolean useCallerAt(Checkpoint checkpoint) {
        return at(checkpoint).stream().anyMatch(rule -> rule.limit().uses(Expr.Input.CALLER));
    }

    private List<PathRule> at(Checkpoint checkpoint) {
        return rules.getOrDefault(checkpoint, List.of());
    }

    /** {@code place} is a route's id, an {@link #origin}, or empty for a request that has neither. */
    public Matches match(Checkpoint checkpoint, String place, String method, PathContainer sent) {
        PathContainer normal = RequestPaths.normalize(sent);
        String lowerCase = place.toLowerCase(Locale.ROOT);
        Map<LimitRule, Map<String, String>> matched = new LinkedHashMap<>();
        for (PathRule rule : at(checkpoint)) {
            Map<String, String> variables = rule.match(lowerCase, method, sent, normal);
            if (variables != null) {
                matched.put(rule.limit(), variables);
            }
        }
        return new Matches(matched);
    }

    /** Returns the scheme, the host and the port of an outgoing request. */
    public static String origin(URI url) {
        String authority = Objects.requireNonNullElse(url.getRawAuthority(), "");
        return PathRuleReader.origin(url.getScheme(), authority.substring(authority.indexOf('@') + 1));
    }
}
