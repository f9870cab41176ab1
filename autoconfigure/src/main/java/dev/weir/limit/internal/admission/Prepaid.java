package dev.weir.limit.internal.admission;

import dev.weir.internal.aop.Execution;
import dev.weir.internal.async.Result;
import dev.weir.limit.internal.decision.PermitRequest;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * Where one name has both an annotation and {@code urls}, the method's charge pays for the first request that it sends.
 * A request from another thread pays for itself, which is safe.
 */
public final class Prepaid {

    private static final ThreadLocal<@Nullable Prepaid> CURRENT = new ThreadLocal<>();

    /** The Redis keys of the budgets that were charged. */
    private final Set<String> keys = ConcurrentHashMap.newKeySet();

    public Prepaid(List<PermitRequest> ofMethod) {
        ofMethod.forEach(request -> keys.add(request.key()));
    }

    static @Nullable Prepaid current(ContextView context) {
        return context.getOrDefault(Prepaid.class, CURRENT.get());
    }

    /** Runs the method, with this for its thread and for its subscription. */
    public CompletableFuture<Result<Object>> during(Execution execution) {
        Execution.Body body = () -> {
            Prepaid outer = CURRENT.get();
            CURRENT.set(this);
            try {
                return execution.invoke();
            } finally {
                CURRENT.set(outer);
            }
        };
        return execution.run(body, Context.of(Prepaid.class, this));
    }

    /** Returns the requests that have not been paid for. */
    List<PermitRequest> deductFrom(List<PermitRequest> requests) {
        return requests.stream()
                .filter(request -> request.permit() != null || !keys.remove(request.key()))
                .toList();
    }
}
