package dev.weir.web.internal.caller;

import dev.weir.Caller;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/**
 * The request that opened a WebSocket. It is a copy, as the server recycles the request while the socket stays open.
 */
public record Handshake(
        @Nullable String address, @Nullable String path, HttpHeaders headers, Map<String, String> params)
        implements Caller {

    /** Its name among a session's attributes, and in the Reactor context. */
    public static final String KEY = Handshake.class.getName();

    public Handshake(Caller request, HttpHeaders headers, Map<String, String> params) {
        this(request.address(), request.path(), new HttpHeaders(), params);
        this.headers.setAll(headers.toSingleValueMap());
    }

    /** Its headers and parameters may be credentials, and a session's attributes may be logged. */
    @Override
    public String toString() {
        return "Handshake of " + path;
    }

    @Override
    public @Nullable String header(String name) {
        return headers.getFirst(name);
    }

    @Override
    public @Nullable String param(String name) {
        return params.get(name);
    }
}
