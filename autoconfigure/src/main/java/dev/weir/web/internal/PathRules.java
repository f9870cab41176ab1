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
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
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
            return any(rule -> rule.uses(Expr.Input.CALLER_IDENTITY));
        }

        public boolean haveFinalCost() {
            return any(LimitRule::settles);
        }

        private boolean any(Predicate<LimitRule> test) {
            for (LimitRule rule : variables.keySet()) {
                if (test.test(rule)) {
                    return true;
                }
            }
            return false;
        }

        /** Returns what each rule's expressions see. */
        public Map<LimitRule, Call> calls(CallerView caller, ContextView context) {
            Map<LimitRule, Call> calls = new LinkedHashMap<>();
            variables.forEach((rule, own) -> calls.put(rule, new Call(new Object[0], caller.with(own), context)));
            return calls;
        }
    }

    private volatile List<PathRule> rules = List.of();

    /** The parts that {@link #at} has given, which follow a refresh. */
    private final Map<Checkpoint, PathRules> parts = new EnumMap<>(Checkpoint.class);

    private PathRules() {}

    /** Reads every limit that selects requests, now and after each refresh, and notes its mistakes. */
    public static PathRules of(LimitRegistry registry, CallerLimits limits, LimitRefresh refresh, Problems problems) {
        PathRules all = new PathRules();
        all.read(registry, limits, problems);
        refresh.afterEach(mistakes -> all.read(registry, limits, mistakes));
        return all;
    }

    /** A limit with a mistake keeps the rule that it had. */
    private synchronized void read(LimitRegistry registry, CallerLimits limits, Problems problems) {
        List<PathRule> read = new ArrayList<>();
        for (NamedLimit limit : registry.all()) {
            LimitSettings settings = limit.definition().settings();
            Problems mistakes = new Problems();
            PathRule rule =
                    settings.selectsRequests() ? PathRuleReader.read(limits.rule(limit, mistakes), mistakes) : null;
            if (rule == null && settings.refinesPaths()) {
                mistakes.add(
                        "weir.limits." + limit.name(),
                        "methods, exclude-paths and stage describe paths, and there are none. Add paths, such as /**");
            }
            (mistakes.isEmpty()
                            ? Stream.ofNullable(rule)
                            : rules.stream().filter(old -> old.limit().limit() == limit))
                    .forEach(read::add);
            problems.addAll(mistakes);
        }
        rules = read;
        parts.keySet().forEach(this::at);
    }

    /** Returns the rules that are checked at one point. */
    public synchronized PathRules at(Checkpoint checkpoint) {
        PathRules part = parts.computeIfAbsent(checkpoint, first -> new PathRules());
        part.rules =
                rules.stream().filter(rule -> rule.checkpoint() == checkpoint).toList();
        return part;
    }

    public boolean isEmpty() {
        return rules.isEmpty();
    }

    public boolean useCaller() {
        return rules.stream().anyMatch(rule -> rule.limit().uses(Expr.Input.CALLER));
    }

    /** {@code place} is a route's id, an {@link #origin}, or empty for a request that has neither. */
    public Matches match(String place, String method, PathContainer sent) {
        PathContainer normal = RequestPaths.normalize(sent);
        String lowerCase = place.toLowerCase(Locale.ROOT);
        Map<LimitRule, Map<String, String>> matched = new LinkedHashMap<>();
        for (PathRule rule : rules) {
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
