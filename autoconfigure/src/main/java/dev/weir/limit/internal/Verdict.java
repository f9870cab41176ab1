package dev.weir.limit.internal;

import dev.weir.internal.aop.Caller;
import dev.weir.limit.Decision;
import dev.weir.limit.RateLimitExceededException;
import dev.weir.limit.RateLimiterUnavailableException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The {@link Decision} on a call, with each limit's {@link Ruling}. */
public final class Verdict implements Decision {

    /** An HTTP caller that is told where it stands. */
    public interface Recipient {
        void receive(Verdict verdict);
    }

    private final List<Ruling> rulings;
    private final @Nullable Ruling deciding;
    private final String name;
    private final boolean allowed;
    private final AtomicBoolean settled = new AtomicBoolean();

    Verdict(List<Ruling> rulings) {
        Ruling first = rulings.get(0);
        for (int i = 1; i < rulings.size(); i++) {
            if (weight(rulings.get(i)) > weight(first)) {
                first = rulings.get(i);
            }
        }
        this.rulings = rulings;
        this.deciding = first;
        this.name = first.charge().limit().name();
        this.allowed = !first.refuses();
    }

    /** Makes the decision on a call to which nothing applies. */
    Verdict(String name) {
        this.rulings = List.of();
        this.deciding = null;
        this.name = name;
        this.allowed = true;
    }

    /** Refusals outweigh all else, the longest first; then the fewest permits left; shadow limits come last. */
    private static long weight(Ruling ruling) {
        if (!ruling.refuses()) {
            return ruling.charge().isShadow() ? Long.MIN_VALUE : -1 - ruling.remaining();
        }
        if (ruling.source() == Ruling.Source.DENY) {
            return 0;
        }
        return ruling.retry() == Ruling.NEVER ? Long.MAX_VALUE : ruling.retry();
    }

    public List<Ruling> rulings() {
        return rulings;
    }

    /** Returns whether the limit that decided guards someone else's API. */
    public boolean isOutbound() {
        return deciding != null && deciding.charge().limit().policy().outbound();
    }

    /** Returns whether the call was refused only because Redis is unavailable. */
    public boolean isDenied() {
        return deciding != null && deciding.source() == Ruling.Source.DENY;
    }

    /** Returns the exception for a refusal. */
    public RuntimeException toException() {
        return isDenied() ? new RateLimiterUnavailableException(this) : new RateLimitExceededException(this);
    }

    void tell(@Nullable Caller caller) {
        if (caller instanceof Recipient recipient) {
            recipient.receive(this);
        }
    }

    /** Returns true the first time only. */
    boolean claimSettlement() {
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
        return deciding == null ? Long.MAX_VALUE : deciding.charge().spec().size();
    }

    @Override
    public long remaining() {
        return deciding == null ? Long.MAX_VALUE : deciding.remaining();
    }

    @Override
    public Optional<Duration> retryAfter() {
        return allowed || deciding == null || deciding.retry() == Ruling.NEVER
                ? Optional.empty()
                : Optional.of(roundUp(deciding.retry()));
    }

    @Override
    public Duration resetAfter() {
        return roundUp(deciding == null ? 0 : deciding.untilFull());
    }

    @Override
    public boolean degraded() {
        for (Ruling ruling : rulings) {
            if (ruling.source() != Ruling.Source.REDIS) {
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
