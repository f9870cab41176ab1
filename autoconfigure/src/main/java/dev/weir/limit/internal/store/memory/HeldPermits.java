package dev.weir.limit.internal.store.memory;

import dev.weir.internal.async.Futures;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.Permit;
import dev.weir.limit.internal.decision.PermitRequest;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The permits of this node's calls that are in progress. */
public final class HeldPermits {

    private static final int MAX_PERMITS = 50_000;

    /**
     * One call's permit.
     *
     * @param renewal its last renewal, which never fails. A release waits for that, as it would put the permit back
     */
    public record Held(LimitResult admitted, CompletableFuture<?> renewal) {}

    private final Map<Permit, Held> byPermit = new ConcurrentHashMap<>();
    private final Map<String, Integer> countByKey = new ConcurrentHashMap<>();

    public boolean isFull() {
        return byPermit.size() >= MAX_PERMITS;
    }

    public void add(LimitResult admitted) {
        byPermit.computeIfAbsent(Objects.requireNonNull(admitted.request().permit()), permit -> {
            countByKey.merge(admitted.request().key(), 1, Integer::sum);
            admitted.request().limit().stats().inProgress.increment();
            return new Held(admitted, Futures.DONE);
        });
    }

    /** Returns null if the permit is not held. */
    public @Nullable Held remove(Permit permit) {
        Held held = byPermit.remove(permit);
        if (held != null) {
            held.admitted.request().limit().stats().inProgress.decrement();
            countByKey.computeIfPresent(held.admitted.request().key(), (key, count) -> count > 1 ? count - 1 : null);
        }
        return held;
    }

    /** Renews each permit whose last renewal has ended. */
    @SuppressWarnings("FutureReturnValueIgnored") // A renewal that fails is made again the next time.
    public void renewAll(Function<PermitRequest, CompletableFuture<?>> renew) {
        byPermit.forEach((permit, held) -> {
            CompletableFuture<Boolean> renewal = new CompletableFuture<>();
            if (held.renewal.isDone() && byPermit.replace(permit, held, new Held(held.admitted, renewal))) {
                Futures.start(() -> renew.apply(held.admitted.request()))
                        .whenComplete((reply, failure) -> renewal.complete(true));
            }
        });
    }

    int count(String key) {
        return countByKey.getOrDefault(key, 0);
    }

    public Set<Permit> all() {
        return byPermit.keySet();
    }
}
