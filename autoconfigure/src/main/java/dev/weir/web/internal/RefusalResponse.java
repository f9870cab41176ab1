package dev.weir.web.internal;

import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.Refusal;
import java.io.ByteArrayOutputStream;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.InvalidMediaTypeException;
import org.springframework.http.MediaType;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;

/** The HTTP response to a refused call: a 429, or a 503 if it is not the caller's fault. */
public record RefusalResponse(Refusal refusal) {

    private static final String QUOTA_EXCEEDED = "https://iana.org/assignments/http-problem-types#quota-exceeded";
    private static final JsonFactory JSON = new JsonFactory();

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
        return refusal.callersFault() ? HttpStatus.TOO_MANY_REQUESTS : HttpStatus.SERVICE_UNAVAILABLE;
    }

    public void writeHeaders(
            LimitHeaders limits, BiConsumer<String, String> setHeader, Function<String, Collection<String>> headers) {
        if (refusal.decision() instanceof CallDecision made) {
            limits.add(made);
        }
        limits.write(setHeader, headers);
        refusal.retrySeconds().ifPresent(seconds -> setHeader.accept(HttpHeaders.RETRY_AFTER, seconds.toString()));
    }

    /** Returns the body, which is {@code application/problem+json}. */
    public byte[] body() {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        try (JsonGenerator json = JSON.createGenerator(ObjectWriteContext.empty(), body)) {
            json.writeStartObject()
                    .writeStringProperty("detail", refusal.detail())
                    .writeNumberProperty("status", status().value())
                    .writeStringProperty("title", status().getReasonPhrase());
            if (refusal.callersFault()) {
                json.writeStringProperty("type", QUOTA_EXCEEDED).writeArrayPropertyStart("violated-policies");
                refusal.violated().forEach(json::writeString);
                json.writeEndArray();
            }
            json.writeEndObject();
        }
        return body.toByteArray();
    }
}
