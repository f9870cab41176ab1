package dev.weir.limit;

import dev.weir.limit.internal.decision.CallDecision;

/**
 * A limit refused a call. Over HTTP it becomes a 429, or a 503 for an {@link RateLimited#outbound() outbound} limit,
 * unless the application has an {@code @ExceptionHandler} for this very type. It has no stack trace, so that a flood
 * is cheap to refuse.
 */
public final class RateLimitExceededException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private final transient Decision decision;

    /** Makes the exception for a refusal, such as one from {@link RateLimiter#tryAcquire(Object)}. */
    public RateLimitExceededException(Decision decision) {
        super(null, null, false, false);
        this.decision = decision;
    }

    /** Returns the refusal: which limit it was, and when to try again. */
    public Decision decision() {
        return decision;
    }

    @Override
    public String getMessage() {
        if (decision == null) { // deserialized
            return "Rate limit exceeded";
        }
        if (decision instanceof CallDecision made && made.isDenied()) {
            return String.valueOf(made.toException().getMessage());
        }
        return "Rate limit '" + decision.name() + "' exceeded. "
                + decision.retryAfter()
                        .map(wait -> "Retry after " + wait.toMillis() + " ms")
                        .orElseGet(this::whyNoRetry);
    }

    private String whyNoRetry() {
        if (decision instanceof CallDecision made && made.isBusy()) {
            return "Too many calls are in progress";
        }
        return decision.limit() == 0 ? "It allows no calls" : "The cost is more than the limit of " + decision.limit();
    }
}
