package dev.weir.limit.internal.decision;

import dev.weir.internal.aop.Caller;
import dev.weir.limit.Decision;
import dev.weir.limit.RateLimitExceededException;
import dev.weir.limit.RateLimiterUnavailableException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The {@link Decision} on a call, with each limit's {@link LimitResult}. */
public final class CallDecision implements Decision {

    /** An HTTP caller, whose response gets the rate-limit headers. */
    public interface Recipient {
        void receive(CallDecision decision);
    }

    private final List<LimitResult> results;
    private final @Nullable LimitResult deciding;
    private final String name;
    private final boolean allowed;
    private final AtomicBoolean settled = new AtomicBoolean();

    public CallDecision(List<LimitResult> results) {
        LimitResult first = results.get(0);
        for (int i = 1; i < results.size(); i++) {
            if (weight(results.get(i)) > weight(first)) {
                first = results.get(i);
            }
        }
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
    }

    /** Picks the limit that a decision describes: the longest refusal, or else the fewest permits left. Shadows come last. */
    private static long weight(LimitResult result) {
        if (!result.refuses()) {
            return result.request().isShadow() ? Long.MIN_VALUE : -1 - result.remaining();
        }
        if (result.source() == LimitResult.Source.DENY) {
            return 0;
        }
        return result.retry() == LimitResult.NEVER ? Long.MAX_VALUE : result.retry();
    }

    public List<LimitResult> results() {
        return results;
    }

    /** Returns whether the limit that decided guards someone else's API. */
    public boolean isOutbound() {
        return deciding != null && deciding.request().limit().policy().outbound();
    }

    /** Returns whether the call was refused only because Redis is unavailable. */
    public boolean isDenied() {
        return deciding != null && deciding.source() == LimitResult.Source.DENY;
    }

    /** Returns whether Redis was unavailable, and not merely overloaded. */
    public boolean metOutage() {
        return degraded() && results.stream().noneMatch(result -> result.source() == LimitResult.Source.OVERLOAD);
    }

    /** Returns the exception for a refusal. */
    public RuntimeException toException() {
        return isDenied() ? new RateLimiterUnavailableException(this) : new RateLimitExceededException(this);
    }

    public void tell(@Nullable Caller caller) {
        if (caller instanceof Recipient recipient) {
            recipient.receive(this);
        }
    }

    /** Returns true only the first time, and only for an allowed call, so that a cost is replaced once. */
    public boolean claimSettlement() {
        return allowed && !settled.getAndSet(true);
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
        return allowed || deciding == null || deciding.retry() == LimitResult.NEVER
                ? Optional.empty()
                : Optional.of(roundUp(deciding.retry()));
    }

    @Override
    public Duration resetAfter() {
        return roundUp(deciding == null ? 0 : deciding.untilFull());
    }

    @Override
    public boolean degraded() {
        for (LimitResult result : results) {
            if (result.source() != LimitResult.Source.STORE) {
                return true;
            }
        }
        return false;
    }

    private static Duration roundUp(long micros) {
        return Duration.ofMillis((micros + 999) / 1000);
    }

    @Override
    public String toString() {
        return "%s by '%s': %d of %d left%s%s"
                .formatted(
                        allowed ? "allowed" : "refused",
                        name,
                        remaining(),
                        limit(),
                        retryAfter().map(wait -> ", retry after " + wait).orElse(""),
                        degraded() ? ", degraded" : "");
    }
}
