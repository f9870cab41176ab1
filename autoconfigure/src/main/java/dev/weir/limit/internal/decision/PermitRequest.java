package dev.weir.limit.internal.decision;

import dev.weir.limit.Algorithm;
import dev.weir.limit.internal.model.ClearBudgets;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.rate.Ban;
import dev.weir.limit.internal.rate.LimitSpec;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What one call asks of one budget.
 *
 * @param key the Redis key
 * @param refundable whether to fetch the receipt that a refund needs
 * @param patienceMicros how long the call will go on asking. A refusal that ends within it does not count towards a ban
 * @param permit what the call holds while it runs, if the budget is a concurrency bound
 */
public record PermitRequest(
        KeyedLimit of,
        LimitSpec spec,
        String key,
        long cost,
        long maxWaitMicros,
        boolean refundable,
        long patienceMicros,
        @Nullable Permit permit) {

    /** The patience of a request that only looks, whose refusal never counts towards a ban. */
    public static final long ONLY_LOOKING = Long.MAX_VALUE;

    /**
     * Adds a request for each budget that bounds the key. If none does, it adds an unlimited one, which a block can
     * refuse.
     */
    public static void addAll(
            List<PermitRequest> requests, KeyedLimit of, long cost, long maxWaitMicros, boolean refundable) {
        long wait = of.shadow() ? 0 : maxWaitMicros;
        int before = requests.size();
        for (int i = 0; i < of.specs().size(); i++) {
            LimitSpec spec = of.specs().get(i);
            if (spec.isUnlimited()) {
                continue;
            }
            requests.add(
                    spec.isConcurrent()
                            ? new PermitRequest(of, spec, of.budgetKey(spec), 1, wait, false, 0, new Permit())
                            : new PermitRequest(of, spec, of.budgetKey(spec), cost, wait, refundable, 0, null));
        }
        if (requests.size() == before) {
            LimitSpec unlimited = of.specs().get(0);
            requests.add(new PermitRequest(of, unlimited, of.budgetKey(unlimited), 0, wait, false, 0, null));
        }
        KeyedLimit inClear = of.underClearKey();
        if (inClear != null) {
            addInClear(requests, inClear, cost, wait, refundable);
        }
    }

    /** Adds the key's budgets in clear, or only a look for its block if it has no rate. See {@link ClearBudgets}. */
    private static void addInClear(
            List<PermitRequest> requests, KeyedLimit of, long cost, long wait, boolean refundable) {
        List<LimitSpec> rates = of.specs().stream()
                .filter(spec -> spec.isMetered() && !spec.isSliced())
                .toList();
        for (LimitSpec spec : rates.isEmpty() ? List.of(LimitSpec.UNLIMITED) : rates) {
            String key = of.budgetKey(spec);
            if (Objects.requireNonNull(of.limit().clearBudgets()).mayBeInUse(key)) {
                requests.add(new PermitRequest(of, spec, key, cost, wait, refundable && spec.isMetered(), 0, null));
            }
        }
    }

    public static void requireCost(NamedLimit limit, long cost) {
        if (cost < 0) {
            throw new IllegalArgumentException(
                    "A cost cannot be negative, but the cost for limit '" + limit.name() + "' is " + cost);
        }
    }

    /** Returns whether the call must be released when it ends. */
    public static boolean anyHasPermit(List<PermitRequest> requests) {
        for (int i = 0; i < requests.size(); i++) {
            if (requests.get(i).permit != null) {
                return true;
            }
        }
        return false;
    }

    /** See {@link Permit#endsWhen}. */
    public static void endWhen(List<PermitRequest> requests, BooleanSupplier callIsOver) {
        requests.stream()
                .map(PermitRequest::permit)
                .filter(Objects::nonNull)
                .forEach(permit -> permit.endsWhen(callIsOver));
    }

    /** Returns whether deciding the call may take a round trip. */
    public static boolean anyNeedsStore(List<PermitRequest> requests) {
        for (int i = 0; i < requests.size(); i++) {
            if (requests.get(i).needsStore()) {
                return true;
            }
        }
        return false;
    }

    public NamedLimit limit() {
        return of.limit();
    }

    public boolean isShadow() {
        return of.shadow();
    }

    /** Returns false if the settings alone give the answer. An unlimited key has no budget, but may be blocked. */
    public boolean needsStore() {
        return spec.isUnlimited() ? limit().looksForBlocks() : !spec.isShut();
    }

    /**
     * Returns the ban that a refusal of this counts towards, or null. What a shadow limit would refuse does not count.
     */
    public @Nullable Ban ban() {
        return patienceMicros == ONLY_LOOKING || isShadow() || of.inClear()
                ? null
                : limit().policy().ban();
    }

    /** Returns how far ahead a node may take this budget's permits, or 0 if it may not. */
    public long prefetchMicros() {
        return spec.algorithm() == Algorithm.TOKEN_BUCKET && spec.isMetered() && !of.inClear()
                ? limit().policy().prefetchMicros()
                : 0;
    }

    /** Returns whether the call leaves a leaky bucket only when all before it have. */
    public boolean isPaced() {
        return spec.algorithm() == Algorithm.LEAKY_BUCKET && maxWaitMicros > 0;
    }

    public String blockKey() {
        return of.blockKey(key);
    }

    public PermitRequest withMaxWait(long micros) {
        return new PermitRequest(of, spec, key, cost, micros, refundable, patienceMicros, permit);
    }

    public PermitRequest asking(LimitSpec otherSpec, long otherCost) {
        return new PermitRequest(of, otherSpec, key, otherCost, maxWaitMicros, refundable, patienceMicros, permit);
    }

    public PermitRequest withPatience(long micros) {
        return new PermitRequest(of, spec, key, cost, maxWaitMicros, refundable, micros, permit);
    }

    public PermitRequest asRefundable() {
        return new PermitRequest(of, spec, key, cost, maxWaitMicros, spec.isMetered(), patienceMicros, permit);
    }

    /** Returns this, or a request that is refused if an override has shut the limit since this was made. */
    public PermitRequest unlessShut() {
        LimitSpec shut = of.shutByOverride();
        return shut == null
                ? this
                : new PermitRequest(of, shut, key, cost, maxWaitMicros, false, patienceMicros, permit);
    }

    public PermitRequest withoutKeyObject() {
        return new PermitRequest(
                of.withoutKeyObject(), spec, key, cost, maxWaitMicros, refundable, patienceMicros, permit);
    }

    /** Returns how many members a charge adds to a sliding log. That is the only work which grows with a cost. */
    public long logMembers() {
        return spec.isExactLog() && cost <= spec.size() ? cost : 0;
    }
}
