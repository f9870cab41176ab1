package dev.weir.web.internal.servlet;

import dev.weir.web.internal.caller.HttpCaller;
import dev.weir.web.internal.caller.RequestView;
import dev.weir.web.internal.caller.TrustedProxies;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.security.Principal;
import java.util.Collections;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.RequestPath;
import org.springframework.web.filter.ForwardedHeaderFilter;

/** A servlet request, for {@link HttpCaller}. */
public final class ServletRequestView implements RequestView {

    /** Spring MVC's name for it, which need not be on the classpath. */
    private static final String PATH_VARIABLES = "org.springframework.web.servlet.HandlerMapping.uriTemplateVariables";

    /** What {@code ForwardedHeaderFilter} makes of a request whose headers it honours, and does not just remove. */
    private static final String FORWARDED_REQUEST =
            ForwardedHeaderFilter.class.getName() + "$ForwardedHeaderExtractingRequest";

    private final HttpServletRequest request;
    private final TrustedProxies proxies;
    private final Supplier<@Nullable Principal> principals;
    private @Nullable Principal principal;
    private boolean principalKnown;

    ServletRequestView(HttpServletRequest request, TrustedProxies proxies, Supplier<@Nullable Principal> principals) {
        this.request = request;
        this.proxies = proxies;
        this.principals = principals;
    }

    /** Reads the container's own request, because {@code ForwardedHeaderFilter} believes the client and hides the header. */
    public static @Nullable String clientBehind(TrustedProxies proxies, HttpServletRequest request) {
        HttpServletRequest own = request;
        TrustedProxies trusted = proxies;
        while (own instanceof HttpServletRequestWrapper wrapper
                && wrapper.getRequest() instanceof HttpServletRequest inner) {
            trusted = wrapper.getClass().getName().equals(FORWARDED_REQUEST) ? proxies.orInternal() : trusted;
            own = inner;
        }
        HttpServletRequest unwrapped = own;
        return trusted.isEmpty()
                ? request.getRemoteAddr()
                : trusted.client(own.getRemoteAddr(), name -> Collections.list(unwrapped.getHeaders(name)));
    }

    @Override
    public @Nullable String clientAddress() {
        return clientBehind(proxies, request);
    }

    @Override
    public String method() {
        return request.getMethod();
    }

    @Override
    public PathContainer path() {
        return RequestPath.parse(request.getRequestURI(), request.getContextPath())
                .pathWithinApplication();
    }

    @Override
    @SuppressWarnings("unchecked")
    public @Nullable Map<String, String> pathVariables() {
        return (Map<String, String>) request.getAttribute(PATH_VARIABLES);
    }

    @Override
    public @Nullable String header(String name) {
        return request.getHeader(name);
    }

    @Override
    public @Nullable String param(String name) {
        return request.getParameter(name);
    }

    @Override
    public @Nullable Principal principal() {
        if (!principalKnown) {
            principal = principals.get();
            principalKnown = true;
        }
        return principal;
    }

    @Override
    public boolean isUserInRole(String role) {
        return request.isUserInRole(role);
    }
}
