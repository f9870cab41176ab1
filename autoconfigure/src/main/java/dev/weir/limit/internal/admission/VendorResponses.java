package dev.weir.limit.internal.admission;

import dev.weir.internal.Classpath;
import java.time.Duration;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.http.HttpHeaders;
import org.springframework.web.client.RestClientResponseException;
import org.springframework.web.reactive.function.client.WebClientResponseException;

/**
 * Reads how long a vendor asks its clients to pause. Its headers are input from outside: nonsense asks for no pause.
 */
public final class VendorResponses {

    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(10);
    private static final int MAX_HEADER_LENGTH = 2000;
    private static final int MAX_CAUSES = 10;

    private static final String NUMBER = "\\d+(?:\\.\\d+)?";
    private static final Pattern QUOTED = Pattern.compile("\"(?:[^\"\\\\]++|\\\\.)*+\"");

    /** A {@code RateLimit} header is {@code "name";r=0;t=30} or, in earlier drafts, {@code remaining=0, reset=30}. */
    private static final Pattern SPENT = Pattern.compile("\\b(?:r|remaining)=0+\\s*(?:[;,]|$)");

    private static final Pattern RESET = Pattern.compile("\\b(?:t|reset)=(" + NUMBER + ")");

    private static final boolean HAS_REST_CLIENT =
            Classpath.has("org.springframework.web.client.RestClientResponseException");
    private static final boolean HAS_WEB_CLIENT =
            Classpath.has("org.springframework.web.reactive.function.client.WebClientResponseException");

    private VendorResponses() {}

    /** Looks for a response among the causes too, as retries and applications wrap a client's exception. */
    static Duration pauseAskedBy(Throwable error) {
        Throwable cause = error;
        for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++, cause = cause.getCause()) {
            if (HAS_REST_CLIENT && cause instanceof RestClientResponseException failed) {
                HttpHeaders headers = failed.getResponseHeaders();
                return headers == null
                        ? Duration.ZERO
                        : pauseAskedBy(failed.getStatusCode().value(), headers);
            }
            if (HAS_WEB_CLIENT && cause instanceof WebClientResponseException failed) {
                return pauseAskedBy(failed.getStatusCode().value(), failed.getHeaders());
            }
        }
        return Duration.ZERO;
    }

    /** Where a response has both headers, {@code Retry-After} wins. */
    public static Duration pauseAskedBy(int status, HttpHeaders headers) {
        double seconds = status == 429 || status == 503 ? retryAfter(headers) : 0;
        seconds = seconds > 0 ? seconds : untilQuotaIsBack(String.join(",", headers.getOrEmpty("RateLimit")));
        return Duration.ofMillis(Math.min((long) Math.ceil(seconds * 1000), LONGEST_PAUSE.toMillis()));
    }

    /** A date is on the vendor's clock, so it is compared with the response's own. */
    private static double retryAfter(HttpHeaders headers) {
        String value = Objects.requireNonNullElse(headers.getFirst(HttpHeaders.RETRY_AFTER), "")
                .strip();
        if (value.matches(NUMBER)) {
            return Double.parseDouble(value);
        }
        long until = date(headers, HttpHeaders.RETRY_AFTER);
        long now = date(headers, HttpHeaders.DATE);
        return (until - (now < 0 ? System.currentTimeMillis() : now)) / 1000.0;
    }

    private static long date(HttpHeaders headers, String name) {
        try {
            return headers.getFirstDate(name);
        } catch (IllegalArgumentException nonsense) {
            return -1;
        }
    }

    private static double untilQuotaIsBack(String header) {
        String unquoted = header.length() > MAX_HEADER_LENGTH
                ? ""
                : QUOTED.matcher(header).replaceAll("");
        return Stream.of(unquoted.contains("remaining=") ? new String[] {unquoted} : unquoted.split(",", -1))
                .filter(policy -> SPENT.matcher(policy).find())
                .flatMap(policy -> RESET.matcher(policy).results())
                .mapToDouble(reset -> Double.parseDouble(reset.group(1)))
                .max()
                .orElse(0);
    }
}
