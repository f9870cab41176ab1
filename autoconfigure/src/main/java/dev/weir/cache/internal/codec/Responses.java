package dev.weir.cache.internal.codec;

import dev.weir.internal.Classpath;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseEntity;

/** Recognises the HTTP responses that are meant for one caller, or for one moment. */
public final class Responses {

    private static final boolean WEB = Classpath.has("org.springframework.http.HttpEntity");

    private Responses() {}

    /** Whether the value is a response that sets a cookie, or whose status says to try again. */
    public static boolean isUncacheable(@Nullable Object value) {
        return WEB && WithWeb.isUncacheable(value instanceof Optional<?> optional ? optional.orElse(null) : value);
    }

    private static final class WithWeb {

        static boolean isUncacheable(@Nullable Object value) {
            int status = value instanceof ResponseEntity<?> response
                    ? response.getStatusCode().value()
                    : 0;
            HttpHeaders headers = value instanceof HttpEntity<?> entity
                    ? entity.getHeaders()
                    : value instanceof HttpHeaders bare ? bare : null;
            return status >= 500
                    || status == 408
                    || status == 429
                    || (headers != null && headers.getFirst(HttpHeaders.SET_COOKIE) != null);
        }
    }
}
