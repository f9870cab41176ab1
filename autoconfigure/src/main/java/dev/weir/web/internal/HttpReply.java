package dev.weir.web.internal;

import dev.weir.internal.aop.Call;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.engine.Reply;
import java.util.Collection;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.util.LinkedCaseInsensitiveMap;
import org.springframework.web.util.DisconnectedClientHelper;

/** What limits add to one HTTP response, on either kind of server. */
public class HttpReply extends Reply {

    /** Its name among the request's attributes. */
    public static final String ATTRIBUTE = HttpReply.class.getName();

    private final LimitHeaders headers;

    protected HttpReply(HttpSupport http) {
        super(http.services().admissions());
        this.headers = new LimitHeaders(http);
    }

    /** Returns a response as {@code final-cost} sees it. */
    public static Call.Response response(HttpStatusCode status, HttpHeaders headers) {
        return response(status.value(), headers.toSingleValueMap().keySet(), headers::getFirst);
    }

    protected static Call.Response response(
            int status, Collection<String> headerNames, Function<String, @Nullable String> header) {
        Map<String, String> headers = new LinkedCaseInsensitiveMap<>(Locale.ROOT);
        headerNames.forEach(name -> headers.computeIfAbsent(name, header));
        return new Call.Response(status, headers);
    }

    public LimitHeaders headers() {
        return headers;
    }

    @Override
    public void receive(CallDecision decision) {
        headers.add(decision);
    }

    @Override
    public boolean isHangUp(Throwable failure) {
        return DisconnectedClientHelper.isClientDisconnectedException(failure);
    }
}
