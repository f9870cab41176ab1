package dev.weir.limit.internal.admission;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.Caller;
import dev.weir.internal.aop.Call;
import dev.weir.internal.async.Futures;
import dev.weir.internal.caller.Callers;
import dev.weir.internal.config.Problems;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.engine.Admissions;
import dev.weir.limit.internal.engine.Reply;
import dev.weir.limit.internal.model.LimitDefinition;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.registry.LimitRefresh;
import dev.weir.limit.internal.registry.LimitRule;
import dev.weir.limit.internal.registry.LimitRules;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.util.context.Context;

/**
 * Lets a caller in under limits that the properties define. It is the way in for all that has no annotation: path
 * rules, routes, outgoing requests and {@link RateLimiters#admit}.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Nobody waits for the release of a call that gets no answer.
public final class CallerLimits {

    private final CallServices services;
    private final Callers callers;
    private final Map<NamedLimit, LimitRule> rules = new ConcurrentHashMap<>();

    public CallerLimits(CallServices services, Callers callers, LimitRefresh refresh) {
        this.services = services;
        this.callers = callers;
        refresh.afterEach(this::refresh);
    }

    /** Reads a limit's properties, and notes their mistakes. */
    public LimitRule rule(NamedLimit limit, Problems problems) {
        return services.rule(limit, limit.definition().settings(), problems);
    }

    /** Returns what each limit's expressions see of a caller. Call it on the caller's thread. */
    public Map<LimitRule, Call> calls(Caller caller, List<NamedLimit> limits) {
        List<LimitRule> named = limits.stream()
                .map(limit -> rules.computeIfAbsent(limit, this::checkedRule))
                .toList();
        Call call = new Call(new Object[0], callers.view(caller), Context.empty());
        Map<LimitRule, Call> calls = new LinkedHashMap<>();
        named.forEach(rule -> calls.put(rule, call));
        return calls;
    }

    /** Reads the limits again that callers have named. One with a mistake stays as it was. */
    private void refresh(Problems problems) {
        rules.replaceAll((limit, old) -> {
            Problems mistakes = new Problems();
            LimitRule rule = rule(limit, mistakes);
            problems.addAll(mistakes);
            return mistakes.isEmpty() ? rule : old;
        });
    }

    private LimitRule checkedRule(NamedLimit limit) {
        LimitDefinition definition = limit.definition();
        if (definition.settings().key() == null
                && definition.methods().values().stream().anyMatch(method -> method.key() != null)) {
            throw new IllegalArgumentException(
                    "Only its annotations give limit '%1$s' a key. Set weir.limits.%1$s.key".formatted(limit.name()));
        }
        Problems problems = new Problems();
        LimitRule rule = rule(limit, problems);
        problems.throwIfAny();
        return rule;
    }

    /** Blocks until the call is allowed, or throws the refusal. It takes one rule or more. */
    public DefaultAdmission admitBlocking(Map<LimitRule, Call> calls) {
        Attempt attempt = new Attempt(calls);
        while (true) {
            List<PermitRequest> requests = attempt.requests();
            CallDecision decision = requests.isEmpty() ? attempt.unlimited() : services.admitBlocking(requests);
            CompletableFuture<Boolean> pause = services.pauseAfter(decision, attempt.rules, attempt.inDelivery);
            if (pause == null) {
                return Futures.join(attempt.open(decision)).orThrow();
            }
            Admissions.await(pause);
        }
    }

    /**
     * Completes when the call is allowed or refused: at once, or else on the executor. Cancelling it ends a wait, and if
     * it fails the call holds no permit.
     */
    public <T> CompletableFuture<T> admit(
            Map<LimitRule, Call> calls, Executor executor, Function<DefaultAdmission, T> answer) {
        CompletableFuture<Boolean> abandoned = new CompletableFuture<>();
        CompletableFuture<T> answered =
                Futures.handOver(ask(new Attempt(calls), executor, abandoned).thenApply(answer), () -> executor);
        answered.whenComplete((admission, failure) -> {
            if (failure != null) {
                abandoned.complete(true);
            }
        });
        return answered;
    }

    /** {@code abandoned} completes if the caller gets no answer, and so cannot end the call. */
    private CompletableFuture<DefaultAdmission> ask(
            Attempt attempt, Executor executor, CompletableFuture<?> abandoned) {
        return Futures.start(() -> services.evaluate(attempt.rules, attempt.first.context(), attempt::requests))
                .thenCompose(requests ->
                        requests.isEmpty() ? completedFuture(attempt.unlimited()) : decide(requests, abandoned))
                .thenCompose(decision -> {
                    CompletableFuture<Boolean> pause = services.pauseAfter(decision, attempt.rules, attempt.inDelivery);
                    if (pause == null) {
                        return attempt.open(decision);
                    }
                    abandoned.thenRun(() -> pause.cancel(false));
                    return pause.thenComposeAsync(over -> ask(attempt, executor, abandoned), executor);
                });
    }

    private CompletableFuture<CallDecision> decide(List<PermitRequest> requests, CompletableFuture<?> abandoned) {
        CompletableFuture<CallDecision> decided = services.admissions().admit(requests);
        abandoned.thenRun(() -> {
            decided.cancel(false);
            services.admissions().release(requests);
        });
        return decided;
    }

    /** One call on its way in. It is made on the caller's thread. */
    private final class Attempt {
        final LimitRules rules;
        final Call first;
        private final Map<LimitRule, Call> calls;
        private final @Nullable Reply reply;
        final boolean inDelivery;

        Attempt(Map<LimitRule, Call> calls) {
            this.calls = calls;
            this.rules = new LimitRules(List.copyOf(calls.keySet()));
            this.first = calls.values().iterator().next();
            this.reply = Reply.of(first.caller());
            this.inDelivery = reply == null && rules.isInDelivery();
        }

        List<PermitRequest> requests() {
            List<PermitRequest> requests = new ArrayList<>();
            calls.forEach((rule, call) ->
                    rule.addRequests(requests, call, services.admissions().hasListeners(), inDelivery));
            return requests;
        }

        CallDecision unlimited() {
            return new CallDecision(rules.first().limit().name());
        }

        /**
         * Tells the reply of the decision. If that is a refusal, what earlier rules charged the request is refunded.
         */
        CompletableFuture<DefaultAdmission> open(CallDecision decision) {
            Settlement settlement =
                    new Settlement(services, rules, rule -> Objects.requireNonNull(calls.get(rule)), decision);
            DefaultAdmission admission = new DefaultAdmission(services, decision, settlement, reply);
            if (reply != null) {
                reply.receive(decision);
                if (!decision.allowed()) {
                    return reply.charges().refund().thenApply(refunded -> admission);
                }
                reply.charges().add(decision);
            }
            if (decision.holdsPermit()) {
                if (reply == null) {
                    services.unreleased().watch(null, decision);
                } else if (!reply.releaseAtEnd(decision.requests())) {
                    services.admissions().release(decision.requests());
                }
            }
            return completedFuture(admission);
        }
    }
}
