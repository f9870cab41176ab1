package dev.weir.protocols.internal.gateway;

import dev.weir.web.internal.Checkpoint;
import dev.weir.web.internal.HttpSupport;
import dev.weir.web.internal.servlet.ServletReply;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.springframework.web.servlet.function.RouterFunctions;

/**
 * Applies {@code routes} in Gateway on Spring MVC, which has no global filters. There each route's first filter puts
 * the route's id in a request attribute, so this watches that attribute. A refusal thus comes before a retry or a
 * circuit breaker can see it.
 */
public record ServletRouteFilter(HttpSupport http) implements Filter {

    /** {@code MvcUtils.GATEWAY_ROUTE_ID_ATTR} */
    private static final String ROUTE_ID = "GatewayServerMvc.gatewayRouteId";

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        chain.doFilter(
                http.rules().anyAt(Checkpoint.ROUTE)
                        ? watching((HttpServletRequest) request, (HttpServletResponse) response)
                        : request,
                response);
    }

    private HttpServletRequest watching(HttpServletRequest request, HttpServletResponse response) {
        return new HttpServletRequestWrapper(request) {

            private boolean routed;

            /**
             * Gateway also sets the attribute for each route that it only tries. A route counts once Spring has chosen
             * its handler.
             */
            @Override
            public void setAttribute(String name, @Nullable Object value) {
                super.setAttribute(name, value);
                if (!routed
                        && name.equals(ROUTE_ID)
                        && value instanceof String route
                        && getAttribute(RouterFunctions.REQUEST_ATTRIBUTE) != null) {
                    routed = true;
                    ServletReply.of(request, response, http).admit(Checkpoint.ROUTE, route, request, response);
                }
            }
        };
    }
}
