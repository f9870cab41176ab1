package dev.weir.web.internal.caller;

import dev.weir.Caller;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.util.LinkedCaseInsensitiveMap;

/**
 * The request that opened a WebSocket. It is a copy, as the server recycles the request while the socket stays open.
 */
public final class Handshake implements Caller {

    /** Its name among a session's attributes, and in the Reactor context. */
    public static final String KEY = Handshake.class.getName();

    private final @Nullable String address;
    private final @Nullable String path;
    private final Map<String, String> headers = new LinkedCaseInsensitiveMap<>(Locale.ROOT);
    private final Map<String, String> params;

    public Handshake(Caller request, HttpHeaders headers, Map<String, String> params) {
        this.address = request.address();
        this.path = request.path();
        this.params = params;
        this.headers.putAll(headers.toSingleValueMap());
    }

    @Override
    public @Nullable String address() {
        return address;
    }

    @Override
    public @Nullable String path() {
        return path;
    }

    @Override
    public @Nullable String header(String name) {
        return headers.get(name);
    }

    @Override
    public @Nullable String param(String name) {
        return params.get(name);
    }
}
