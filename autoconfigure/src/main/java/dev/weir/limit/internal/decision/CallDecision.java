package dev.weir.limit.internal.decision;

import dev.weir.internal.config.Durations;
import dev.weir.limit.Decision;
import dev.weir.limit.RateLimitExceededException;
import dev.weir.limit.RateLimiterUnavailableException;
import dev.weir.limit.internal.rate.LimitSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The {@link Decision} on a call, with each limit's {@link LimitResult}. */
public final class CallDecision implements Decision {

    private final List<LimitResult> results;
    private final @Nullable LimitResult deciding;
    private final String name;
    private final boolean allowed;
    private final boolean degraded;
    private final boolean shadow;
    private boolean settled;

    public CallDecision(List<LimitResult> results) {
        LimitResult first = results.get(0);
        boolean anyDegraded = false;
        boolean anyShadow = false;
        for (int i = 0; i < results.size(); i++) {
            LimitResult result = results.get(i);
            anyDegraded |= result.isDegraded();
            anyShadow |= !result.fits() && !result.refuses();
            if (i > 0 && weight(result) > weight(first)) {
                first = result;
            }
        }
        this.degraded = anyDegraded;
        this.shadow = anyShadow;
        this.results = results;
        this.deciding = first;
        this.name = first.request().limit().name();
        this.allowed = !first.refuses();
    }

    /** Makes the decision on a call to which nothing applies. */
    public CallDecision(String name) {
        this.results = List.of();
        this.deciding = null;
        this.name = name;
        this.allowed = true;
        this.degraded = false;
        this.shadow = false;
    }

    /**
     * Picks the budget that a decision describes: the longest refusal, or else the rate with the fewest permits left.
     * After the rates come concurrency bounds, then shadows, and last what is unlimited.
     */
    private static long weight(LimitResult result) {
        if (result.refuses()) {
            if (result.source() == LimitResult.Source.DENY) {
                return 0;
            }
            return result.retry() == LimitResult.NEVER ? Long.MAX_VALUE : Math.max(result.retry(), 1);
        }
        if (result.request().isShadow()) {
            return Long.MIN_VALUE + (result.fits() ? 1 : 2);
        }
        LimitSpec spec = result.request().spec();
        return spec.isUnlimited()
                ? Long.MIN_VALUE
                : (spec.isConcurrent() ? Long.MIN_VALUE / 2 : -1) - result.remaining();
    }

    public List<LimitResult> results() {
        return results;
    }

    /** Returns the result that the figures describe, or null if nothing applies. */
    public @Nullable LimitResult deciding() {
        return deciding;
    }

    /**
     * Returns what each named limit said by itself. One name may have several budgets, and they are next to each other.
     */
    public List<CallDecision> byLimit() {
        if (results.get(0).request().limit()
                == results.get(results.size() - 1).request().limit()) {
            return List.of(this);
        }
        List<CallDecision> parts = new ArrayList<>();
        for (int from = 0, to = 1; to <= results.size(); to++) {
            if (to == results.size()
                    || results.get(to).request().limit()
                            != results.get(from).request().limit()) {
                CallDecision part = new CallDecision(results.subList(from, to));
                part.claimSettlement();
                parts.add(part);
                from = to;
            }
        }
        return parts;
    }

    /** Returns whether the call was refused only because Redis is unavailable. */
    public boolean isDenied() {
        return deciding != null && deciding.source() == LimitResult.Source.DENY;
    }

    /** Returns whether the call was refused because too many are in progress. */
    public boolean isBusy() {
        return !allowed && deciding != null && deciding.retry() == LimitResult.UNKNOWN;
    }

    /** Returns whether Redis was unavailable, and not merely overloaded. */
    public boolean metOutage() {
        return degraded() && results.stream().noneMatch(result -> result.source() == LimitResult.Source.OVERLOAD);
    }

    /** Returns the exception for a refusal. */
    public RuntimeException toException() {
        return isDenied() ? new RateLimiterUnavailableException(this) : new RateLimitExceededException(this);
    }

    /** Returns this, or throws the refusal. */
    public CallDecision orThrow() {
        if (!allowed) {
            throw toException();
        }
        return this;
    }

    public List<PermitRequest> requests() {
        return results.stream().map(LimitResult::request).toList();
    }

    /** Returns whether the call must be released when it ends. */
    public boolean holdsPermit() {
        for (int i = 0; allowed && i < results.size(); i++) {
            if (results.get(i).request().permit() != null) {
                return true;
            }
        }
        return false;
    }

    /** Returns true only the first time, and only for an allowed call, so that a cost is replaced once. */
    public synchronized boolean claimSettlement() {
        boolean first = !settled;
        settled = true;
        return allowed && first;
    }

    @Override
    public boolean allowed() {
        return allowed;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public long limit() {
        return deciding == null ? Long.MAX_VALUE : deciding.request().spec().size();
    }

    @Override
    public long remaining() {
        return deciding == null ? Long.MAX_VALUE : deciding.remaining();
    }

    @Override
    public Optional<Duration> retryAfter() {
        return allowed || deciding == null || deciding.retry() < 0
                ? Optional.empty()
                : Optional.of(Durations.ofMicrosRoundedUp(deciding.retry()));
    }

    @Override
    public Duration resetAfter() {
        return Durations.ofMicrosRoundedUp(deciding == null ? 0 : deciding.untilFull());
    }

    @Override
    public boolean degraded() {
        return degraded;
    }

    @Override
    public @Nullable Object key() {
        Object key = deciding == null ? null : deciding.request().of().key();
        return key instanceof Optional<?> optional ? optional.orElse(null) : key;
    }

    @Override
    public @Nullable String tier() {
        return deciding == null ? null : deciding.request().of().tier();
    }

    @Override
    public boolean outbound() {
        return deciding != null && deciding.request().limit().policy().outbound();
    }

    @Override
    public boolean unlimited() {
        return limit() == Long.MAX_VALUE;
    }

    @Override
    public boolean blocked() {
        return deciding != null && deciding.isBlocked();
    }

    @Override
    public boolean shadow() {
        return shadow;
    }

    @Override
    public String toString() {
        return "%s by '%s': %d of %d left%s%s"
                .formatted(
                        allowed ? "allowed" : blocked() ? "blocked" : "refused",
                        name,
                        remaining(),
                        limit(),
                        retryAfter().map(wait -> ", retry after " + wait).orElse(""),
                        degraded() ? ", degraded" : "");
    }
}
