package dev.weir.web.internal;

import dev.weir.internal.aop.Call;
import dev.weir.internal.async.Futures;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.engine.Admissions;
import dev.weir.limit.internal.engine.HttpReply;
import dev.weir.limit.internal.registry.LimitRule;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.LinkedCaseInsensitiveMap;

/** One request under the path rules that it matches. */
public record PathCall(
        Map<LimitRule, Call> calls, List<PermitRequest> requests, Admissions admissions, HttpReply reply) {

    public CallDecision admitBlocking() {
        return admissions.admitBlocking(requests);
    }

    public CompletableFuture<CallDecision> admit() {
        return admissions.admit(requests);
    }

    /** Tells the request of its decision. If it is refused, what earlier rules charged it is refunded. It never fails. */
    public CompletableFuture<?> report(CallDecision decision) {
        reply.receive(decision);
        if (!decision.allowed()) {
            return reply.charges().refund();
        }
        reply.charges().add(decision);
        return Futures.DONE;
    }

    /** Returns whether any rule has a final cost. */
    public boolean settles() {
        return calls.keySet().stream().anyMatch(LimitRule::settles);
    }

    /** Applies each final cost to a request that was allowed and not refunded. It never fails. */
    public CompletableFuture<?> settle(
            CallDecision allowed,
            int status,
            Collection<String> headerNames,
            Function<String, @Nullable String> header) {
        Map<String, String> headers = new LinkedCaseInsensitiveMap<>(Locale.ROOT);
        headerNames.forEach(name -> headers.computeIfAbsent(name, header));
        Call.Response response = new Call.Response(status, headers);
        return LimitRule.settle(
                List.copyOf(calls.keySet()),
                rule -> Objects.requireNonNull(calls.get(rule)).finished(response, null),
                allowed.results().stream().filter(reply.charges()::stands).toList(),
                admissions);
    }
}
