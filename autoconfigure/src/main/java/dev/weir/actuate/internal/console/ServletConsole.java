package dev.weir.actuate.internal.console;

import dev.weir.actuate.internal.WeirEndpoint;
import dev.weir.internal.config.Settings;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.web.annotation.EndpointWebExtension;
import org.springframework.security.web.csrf.CsrfToken;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;

/** The console on Spring MVC and Jersey. */
@EndpointWebExtension(endpoint = WeirEndpoint.class)
public final class ServletConsole extends Console {

    /** The class is loaded only if the attribute is there, as Spring Security may be absent. */
    private static final String CSRF_ATTRIBUTE = "org.springframework.security.web.csrf.CsrfToken";

    public ServletConsole(Settings settings) {
        super(settings);
    }

    /** {@code GET /} by a browser. */
    @ReadOperation(produces = "text/html")
    public String page() {
        RequestAttributes request = RequestContextHolder.getRequestAttributes();
        Object csrf = request == null ? null : request.getAttribute(CSRF_ATTRIBUTE, RequestAttributes.SCOPE_REQUEST);
        return csrf == null ? page("", "") : page(((CsrfToken) csrf).getHeaderName(), ((CsrfToken) csrf).getToken());
    }
}
