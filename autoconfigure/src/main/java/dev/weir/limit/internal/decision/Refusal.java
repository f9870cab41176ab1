package dev.weir.limit.internal.decision;

import dev.weir.limit.Decision;
import dev.weir.limit.RateLimitExceededException;
import dev.weir.limit.RateLimiterUnavailableException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * A refused call, as any protocol tells its caller of it.
 *
 * @param callersFault false for an outbound limit and for an outage, of which the caller learns no details
 */
public record Refusal(RuntimeException exception, Decision decision, boolean callersFault) {

    /** Returns null for any other failure. An application that wraps a refusal means to handle it. */
    public static @Nullable Refusal of(@Nullable Throwable failure) {
        boolean ofFuture = failure instanceof ExecutionException || failure instanceof CompletionException;
        Throwable cause = failure != null && ofFuture ? failure.getCause() : failure;
        if (cause instanceof RateLimitExceededException exceeded) {
            boolean ours = exceeded.decision().outbound()
                    || (exceeded.decision() instanceof CallDecision made && made.isDenied());
            return new Refusal(exceeded, exceeded.decision(), !ours);
        }
        return cause instanceof RateLimiterUnavailableException unavailable
                ? new Refusal(unavailable, unavailable.decision(), false)
                : null;
    }

    /** Returns the time to retry, if the caller is to know it. */
    public Optional<Duration> retryAfter() {
        return callersFault ? decision.retryAfter() : Optional.empty();
    }

    /** Returns that time in seconds, rounded up. */
    public Optional<Long> retrySeconds() {
        return retryAfter().map(wait -> wait.plusMillis(999).toSeconds());
    }

    /** Returns a sentence for the caller. */
    public String detail() {
        if (!callersFault) {
            return "The service cannot take this request now.";
        }
        return retrySeconds()
                .map(seconds -> "Rate limit exceeded. Retry after " + seconds + " s.")
                .orElseGet(this::whyNoRetry);
    }

    private String whyNoRetry() {
        if (decision instanceof CallDecision made && made.isBusy()) {
            return "Too many requests are in progress. Retry when one has ended.";
        }
        return decision.limit() == 0
                ? "No requests are allowed."
                : "This request costs more than the rate limit can ever allow.";
    }

    /** Returns the names of the limits that refused. */
    public List<String> violated() {
        if (!(decision instanceof CallDecision made)) {
            return List.of(decision.name());
        }
        return made.results().stream()
                .filter(LimitResult::refuses)
                .filter(LimitResult::isAdvertised)
                .map(result -> result.request().limit().name())
                .distinct()
                .toList();
    }
}
