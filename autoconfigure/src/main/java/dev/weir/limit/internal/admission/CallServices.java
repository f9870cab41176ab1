package dev.weir.limit.internal.admission;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.async.Continuations;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Threads;
import dev.weir.internal.config.Problems;
import dev.weir.internal.expression.AttributeReader;
import dev.weir.internal.expression.Expressions;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.engine.Admissions;
import dev.weir.limit.internal.model.LimitSettings;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.registry.LimitControls;
import dev.weir.limit.internal.registry.LimitRule;
import dev.weir.limit.internal.registry.LimitRules;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.util.context.ContextView;

/** What a limited call needs from its start to its end, whether it has an annotation or only a caller. */
public record CallServices(
        Admissions admissions,
        LimitControls controls,
        Continuations continuations,
        UnreleasedDecisions unreleased,
        Expressions expressions,
        KeyEncoder keys) {

    /** Reads a limit that stands on no method, and notes its mistakes. */
    public LimitRule rule(NamedLimit limit, LimitSettings settings, Problems problems) {
        return new LimitRule(
                limit, settings, new AttributeReader(expressions, "weir.limits." + limit.name(), null, problems), keys);
    }

    /** Blocks until one or more requests are decided. On an event loop it throws, unless they need no round trip. */
    public CallDecision admitBlocking(List<PermitRequest> requests) {
        if (PermitRequest.anyNeedsStore(requests)) {
            Threads.requireBlockingAllowed(requests.get(0).limit());
        }
        return admissions.admitBlocking(requests);
    }

    /** Runs a step that evaluates the rules' expressions. If they may block, it does not run on an event loop. */
    public <T> CompletableFuture<T> evaluate(LimitRules rules, ContextView context, Supplier<T> step) {
        return rules.mayBlock() ? continuations.offEventLoop(context, step) : completedFuture(step.get());
    }

    /** Returns a future that completes as this one does, on a thread where the application's code may carry on. */
    public <T extends @Nullable Object> CompletableFuture<T> handOver(CompletableFuture<T> future) {
        return Futures.handOver(future, continuations::capture);
    }

    /** Returns the pause before a refused call asks again, or null if it gives up. */
    public @Nullable CompletableFuture<Boolean> pauseAfter(
            CallDecision decision, LimitRules rules, boolean inDelivery) {
        NamedLimit awaited = decision.allowed() ? null : rules.awaitedAfter(decision, inDelivery);
        return awaited == null ? null : admissions.pause(awaited);
    }
}
