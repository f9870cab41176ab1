package dev.weir.web.internal;

import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.rate.LimitSpec;
import dev.weir.web.internal.HttpSettings.HeaderStyle;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.springframework.http.HttpHeaders;
import org.springframework.util.StringUtils;

/**
 * The rate-limit headers of one response, from each limit's latest result.
 *
 * <ul>
 *   <li>{@code ietf} is {@code RateLimit-Policy} and {@code RateLimit}, as in draft-ietf-httpapi-ratelimit-headers-10,
 *       with one entry for each limit. {@code r} is the permits left, and {@code t} the seconds until one more arrives.
 *       A {@code concurrent} limit has {@code qu="concurrent-requests"} and no times.
 *   <li>{@code legacy} is {@code X-RateLimit-Limit}, {@code -Remaining} and {@code -Reset}. They describe the limit
 *       that refused, or else the one with the fewest permits left. The reset is the Unix time, in seconds, when its
 *       whole budget is back.
 * </ul>
 */
public final class LimitHeaders {

    private static final long MICROS_PER_SECOND = 1_000_000;

    private static final List<String> IETF = List.of("RateLimit", "RateLimit-Policy");
    private static final List<String> LEGACY =
            List.of("X-RateLimit-Limit", "X-RateLimit-Remaining", "X-RateLimit-Reset");

    private record Heard(LimitResult result, Instant at) {}

    private final HttpSupport http;
    private final Map<String, Heard> byName = new LinkedHashMap<>();
    /** By header name: the line that Weir has set, and what a handler or a proxied backend has set. */
    private final Map<String, String> written = new HashMap<>();

    private final Map<String, String> foreign = new HashMap<>();

    private boolean unwritten;
    private boolean limited;

    public LimitHeaders(HttpSupport http) {
        this.http = http;
    }

    public synchronized void add(CallDecision decision) {
        for (CallDecision part : decision.results().isEmpty() ? List.<CallDecision>of() : decision.byLimit()) {
            LimitResult result = Objects.requireNonNull(part.deciding());
            limited |= result.isAdvertised();
            if (result.isAdvertised() && !result.request().spec().isUnlimited()) {
                byName.put(part.name(), new Heard(result, http.clock().instant()));
                unwritten = true;
            }
        }
    }

    /** Sets the headers if they have changed, and lets a page read them wherever CORS has let it read the response. */
    public synchronized void write(BiConsumer<String, String> setHeader, Function<String, Collection<String>> headers) {
        BiConsumer<String, String> set = (name, line) -> {
            written.put(name, line);
            setHeader.accept(name, line);
        };
        if (mustWrite(HeaderStyle.IETF, IETF, headers)) {
            writeIetf((name, own) -> set.accept(name, foreign.containsKey(name) ? own + "," + foreign.get(name) : own));
        }
        if (mustWrite(HeaderStyle.LEGACY, LEGACY, headers)) {
            writeLegacy(set);
        }
        unwritten = false;
        if (limited && !headers.apply(HttpHeaders.ACCESS_CONTROL_ALLOW_ORIGIN).isEmpty()) {
            expose(setHeader, headers.apply(HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS));
        }
    }

    /**
     * Returns whether a style's headers have changed. It also notes the lines that others have set since the last time.
     */
    private boolean mustWrite(HeaderStyle style, List<String> names, Function<String, Collection<String>> headers) {
        if (byName.isEmpty() || !http.headerStyles().contains(style)) {
            return false;
        }
        boolean changed = unwritten;
        for (String name : names) {
            for (String line : headers.apply(name)) {
                if (!line.equals(written.get(name))) {
                    foreign.merge(name, line, (earlier, more) -> earlier + "," + more);
                    changed = true;
                }
            }
        }
        return changed;
    }

    /** A limit's name has no character that needs escaping in a header. */
    private void writeIetf(BiConsumer<String, String> setHeader) {
        StringJoiner policies = new StringJoiner(",");
        StringJoiner states = new StringJoiner(",");
        byName.forEach((name, heard) -> {
            LimitResult result = heard.result;
            LimitSpec spec = result.request().spec();
            long more = result.retry() > 0 ? Math.min(result.untilMore(), result.retry()) : result.untilMore();
            policies.add("\"" + name + "\";" + quota(spec));
            states.add("\"" + name + "\";r=" + result.remaining() + (comesBack(result) ? ";t=" + seconds(more) : ""));
        });
        setHeader.accept("RateLimit-Policy", policies.toString());
        setHeader.accept("RateLimit", states.toString());
    }

    private static String quota(LimitSpec spec) {
        if (spec.isConcurrent()) {
            return "q=" + spec.size() + ";qu=\"concurrent-requests\"";
        }
        long window = seconds(spec.periodMicros());
        long quota = spec.periodMicros() % MICROS_PER_SECOND == 0
                ? spec.count()
                : (long) ((double) spec.count() * window * MICROS_PER_SECOND / spec.periodMicros());
        return "q=" + quota + ";w=" + window;
    }

    /**
     * These headers have room for one limit. They describe the one that a {@code Decision} would, or a backend's that
     * has less left.
     */
    private void writeLegacy(BiConsumer<String, String> setHeader) {
        Heard heard = Objects.requireNonNull(byName.get(
                new CallDecision(byName.values().stream().map(Heard::result).toList()).name()));
        LimitResult result = heard.result;
        String theirs = foreign.getOrDefault("X-RateLimit-Remaining", "").strip();
        if (theirs.matches("\\d{1,18}") && Long.parseLong(theirs) < result.remaining()) {
            LEGACY.stream().filter(foreign::containsKey).forEach(name -> setHeader.accept(name, foreign.get(name)));
            return;
        }
        setHeader.accept(
                "X-RateLimit-Limit", Long.toString(result.request().spec().size()));
        setHeader.accept("X-RateLimit-Remaining", Long.toString(result.remaining()));
        if (comesBack(result)) {
            long full =
                    ChronoUnit.MICROS.between(Instant.EPOCH, heard.at) + Math.max(result.untilFull(), result.retry());
            setHeader.accept("X-RateLimit-Reset", Long.toString(seconds(full)));
        }
    }

    private void expose(BiConsumer<String, String> setHeader, Collection<String> exposed) {
        Set<String> names = new LinkedHashSet<>();
        exposed.forEach(line -> names.addAll(List.of(StringUtils.tokenizeToStringArray(line, ","))));
        names.add(HttpHeaders.RETRY_AFTER);
        names.addAll(http.headerStyles().contains(HeaderStyle.IETF) ? IETF : List.of());
        names.addAll(http.headerStyles().contains(HeaderStyle.LEGACY) ? LEGACY : List.of());
        setHeader.accept(HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS, String.join(", ", names));
    }

    /** Returns whether permits come back at a known time. */
    private static boolean comesBack(LimitResult result) {
        return result.request().spec().isMetered() || result.isBlocked();
    }

    private static long seconds(long micros) {
        return (micros + MICROS_PER_SECOND - 1) / MICROS_PER_SECOND;
    }
}
