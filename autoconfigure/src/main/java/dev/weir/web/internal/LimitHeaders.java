package dev.weir.web.internal;

import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.model.LimitSpec;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.BiConsumer;

/** The {@code RateLimit} and {@code RateLimit-Policy} headers of one response, from each limit's latest result. */
final class LimitHeaders {

    private static final long MICROS_PER_SECOND = 1_000_000;

    private final Map<String, LimitResult> byName = new LinkedHashMap<>();
    private boolean unwritten;

    synchronized void add(CallDecision decision) {
        for (LimitResult result : decision.results()) {
            // RateLimiters.of can put several limits under one name. If one of them refused, it gives the header.
            boolean outranked = !result.refuses()
                    && decision.results().stream()
                            .anyMatch(other -> other.refuses()
                                    && other.request().limit()
                                            == result.request().limit());
            if (result.isAdvertised() && !outranked) {
                byName.put(result.request().limit().name(), result);
                unwritten = true;
            }
        }
    }

    /** Sets the headers, if they have changed. A limit's name needs no escaping. */
    synchronized void write(BiConsumer<String, String> setHeader) {
        if (!unwritten) {
            return;
        }
        unwritten = false;
        StringJoiner policies = new StringJoiner(",");
        StringJoiner states = new StringJoiner(",");
        byName.forEach((name, result) -> {
            LimitSpec spec = result.request().spec();
            long window = seconds(spec.periodMicros());
            long quota = spec.periodMicros() % MICROS_PER_SECOND == 0
                    ? spec.count()
                    : spec.count() * window * 1000 / (spec.periodMicros() / 1000);
            long more = result.retry() > 0 ? Math.min(result.untilMore(), result.retry()) : result.untilMore();
            policies.add("\"" + name + "\";q=" + quota + ";w=" + window);
            states.add("\"" + name + "\";r=" + result.remaining() + ";t=" + seconds(more));
        });
        setHeader.accept("RateLimit-Policy", policies.toString());
        setHeader.accept("RateLimit", states.toString());
    }

    static long seconds(long micros) {
        return (micros + MICROS_PER_SECOND - 1) / MICROS_PER_SECOND;
    }
}
