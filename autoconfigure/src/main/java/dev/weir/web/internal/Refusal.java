package dev.weir.web.internal;

import dev.weir.internal.async.Futures;
import dev.weir.limit.Decision;
import dev.weir.limit.RateLimitExceededException;
import dev.weir.limit.RateLimiterUnavailableException;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.LimitResult;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.http.converter.json.ProblemDetailJacksonMixin;
import tools.jackson.databind.json.JsonMapper;

/**
 * The HTTP reply to a refused call.
 *
 * @param callersFault whether it is a 429, and not the 503 of an outbound limit or of an outage
 */
record Refusal(RuntimeException exception, Decision decision, boolean callersFault) {

    private static final URI QUOTA_EXCEEDED =
            URI.create("https://iana.org/assignments/http-problem-types#quota-exceeded");
    private static final JsonMapper JSON = JsonMapper.builder()
            .addMixIn(ProblemDetail.class, ProblemDetailJacksonMixin.class)
            .build();

    /** Returns null for any other failure. An application that wraps a refusal means to handle it. */
    static @Nullable Refusal of(Throwable failure) {
        Throwable cause = failure instanceof ExecutionException ? failure.getCause() : Futures.cause(failure);
        if (cause instanceof RateLimitExceededException exceeded) {
            boolean ours = exceeded.decision() instanceof CallDecision made && (made.isOutbound() || made.isDenied());
            return new Refusal(exceeded, exceeded.decision(), !ours);
        }
        return cause instanceof RateLimiterUnavailableException unavailable
                ? new Refusal(unavailable, unavailable.decision(), false)
                : null;
    }

    HttpStatus status() {
        return callersFault ? HttpStatus.TOO_MANY_REQUESTS : HttpStatus.SERVICE_UNAVAILABLE;
    }

    void writeHeaders(LimitHeaders limits, BiConsumer<String, String> setHeader) {
        if (decision instanceof CallDecision made) {
            limits.add(made);
        }
        limits.write(setHeader);
        setHeader.accept(HttpHeaders.CONTENT_TYPE, MediaType.APPLICATION_PROBLEM_JSON_VALUE);
        if (callersFault) {
            retrySeconds().ifPresent(seconds -> setHeader.accept(HttpHeaders.RETRY_AFTER, seconds.toString()));
        }
    }

    byte[] body() {
        ProblemDetail problem = ProblemDetail.forStatus(status());
        if (callersFault) {
            problem.setType(QUOTA_EXCEEDED);
            problem.setDetail(retrySeconds()
                    .map(seconds -> "Rate limit exceeded. Retry after " + seconds + " s.")
                    .orElse("This request costs more than the rate limit can ever allow."));
            problem.setProperty("violated-policies", violated());
        } else {
            problem.setDetail("The service cannot take this request now.");
        }
        return JSON.writeValueAsBytes(problem);
    }

    private Optional<Long> retrySeconds() {
        return decision.retryAfter().map(wait -> LimitHeaders.seconds(TimeUnit.MICROSECONDS.convert(wait)));
    }

    private List<String> violated() {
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
