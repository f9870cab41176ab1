package dev.weir.web.internal;

import dev.weir.internal.async.Futures;
import dev.weir.limit.Decision;
import dev.weir.limit.RateLimitExceededException;
import dev.weir.limit.RateLimiterUnavailableException;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.LimitResult;
import java.io.ByteArrayOutputStream;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.InvalidMediaTypeException;
import org.springframework.http.MediaType;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;

/**
 * The HTTP reply to a refused call.
 *
 * @param callersFault whether it is a 429, and not the 503 of an outbound limit or of an outage
 */
public record Refusal(RuntimeException exception, Decision decision, boolean callersFault) {

    private static final String QUOTA_EXCEEDED = "https://iana.org/assignments/http-problem-types#quota-exceeded";
    private static final JsonFactory JSON = new JsonFactory();

    /** Returns null for any other failure. An application that wraps a refusal means to handle it. */
    public static @Nullable Refusal of(Throwable failure) {
        Throwable cause = failure instanceof ExecutionException ? failure.getCause() : Futures.cause(failure);
        if (cause instanceof RateLimitExceededException exceeded) {
            boolean ours = exceeded.decision().outbound()
                    || (exceeded.decision() instanceof CallDecision made && made.isDenied());
            return new Refusal(exceeded, exceeded.decision(), !ours);
        }
        return cause instanceof RateLimiterUnavailableException unavailable
                ? new Refusal(unavailable, unavailable.decision(), false)
                : null;
    }

    /** Returns whether a request's first choice is HTML, as a browser's is when it loads a page. */
    public static boolean prefersHtml(List<String> accept) {
        try {
            return MediaType.parseMediaTypes(accept).stream()
                    .max(Comparator.comparing(MediaType::getQualityValue))
                    .filter(first -> first.equalsTypeAndSubtype(MediaType.TEXT_HTML) && first.getQualityValue() > 0)
                    .isPresent();
        } catch (InvalidMediaTypeException ex) {
            return false;
        }
    }

    public HttpStatus status() {
        return callersFault ? HttpStatus.TOO_MANY_REQUESTS : HttpStatus.SERVICE_UNAVAILABLE;
    }

    public void writeHeaders(
            LimitHeaders limits, BiConsumer<String, String> setHeader, Function<String, Collection<String>> headers) {
        if (decision instanceof CallDecision made) {
            limits.add(made);
        }
        limits.write(setHeader, headers);
        if (callersFault) {
            retrySeconds().ifPresent(seconds -> setHeader.accept(HttpHeaders.RETRY_AFTER, seconds.toString()));
        }
    }

    /** Returns the body, which is {@code application/problem+json}. */
    public byte[] body() {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        try (JsonGenerator json = JSON.createGenerator(ObjectWriteContext.empty(), body)) {
            json.writeStartObject()
                    .writeStringProperty("detail", detail())
                    .writeNumberProperty("status", status().value())
                    .writeStringProperty("title", status().getReasonPhrase());
            if (callersFault) {
                json.writeStringProperty("type", QUOTA_EXCEEDED).writeArrayPropertyStart("violated-policies");
                violated().forEach(json::writeString);
                json.writeEndArray();
            }
            json.writeEndObject();
        }
        return body.toByteArray();
    }

    private String detail() {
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
