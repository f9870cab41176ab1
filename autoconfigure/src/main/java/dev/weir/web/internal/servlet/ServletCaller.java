package dev.weir.web.internal.servlet;

import dev.weir.limit.internal.engine.Reply;
import dev.weir.web.internal.caller.HttpCaller;
import dev.weir.web.internal.caller.TrustedProxies;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.security.Principal;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.RequestPath;
import org.springframework.web.filter.ForwardedHeaderFilter;

/** The caller of a servlet request. */
public record ServletCaller(
        HttpServletRequest request, TrustedProxies proxies, Supplier<@Nullable Principal> principals, Reply reply)
        implements HttpCaller {

    /** The attributes of controllers and of router functions. Spring MVC need not be on the classpath. */
    private static final List<String> PATH_VARIABLES = List.of(
            "org.springframework.web.servlet.HandlerMapping.uriTemplateVariables",
            "org.springframework.web.servlet.function.RouterFunctions.uriTemplateVariables");

    /** What {@code ForwardedHeaderFilter} makes of a request whose headers it honours, and does not just remove. */
    private static final String FORWARDED_REQUEST =
            ForwardedHeaderFilter.class.getName() + "$ForwardedHeaderExtractingRequest";

    /**
     * Reads the container's own request, because {@code ForwardedHeaderFilter} believes the client and hides the
     * header.
     */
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
    public @Nullable String address() {
        return clientBehind(proxies, request);
    }

    @Override
    public String method() {
        return request.getMethod();
    }

    @Override
    public PathContainer sentPath() {
        return RequestPath.parse(request.getRequestURI(), request.getContextPath())
                .pathWithinApplication();
    }

    @Override
    public @Nullable String pathVariable(String name) {
        for (String attribute : PATH_VARIABLES) {
            if (request.getAttribute(attribute) instanceof Map<?, ?> variables
                    && variables.get(name) instanceof String value) {
                return value;
            }
        }
        return null;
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
        return principals.get();
    }

    @Override
    public boolean isUserInRole(String role) {
        return request.isUserInRole(role);
    }
}
