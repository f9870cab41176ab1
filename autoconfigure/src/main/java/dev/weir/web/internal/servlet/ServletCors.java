package dev.weir.web.internal.servlet;

import dev.weir.internal.Classpath;
import jakarta.servlet.Filter;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.http.HttpHeaders;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.cors.CorsConfigurationSource;
import org.springframework.web.filter.CorsFilter;
import org.springframework.web.servlet.HandlerExecutionChain;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.util.ContentCachingResponseWrapper;
import org.springframework.web.util.ServletRequestPathUtils;

/**
 * Applies the application's own CORS rules to a request that was refused before it reached them, so that a page on
 * another origin can read the refusal.
 *
 * <p>It looks where the request would have gone, in this order: Spring Security's {@code cors(…)}, a {@link CorsFilter}
 * bean, and Spring MVC's {@code addCorsMappings} and {@code @CrossOrigin}. It cannot find a CORS filter of the
 * application's own, which must therefore have an order below Weir's -101.
 */
public final class ServletCors {

    private static final boolean HAS_SECURITY = Classpath.has("org.springframework.security.web.SecurityFilterChain");
    private static final boolean HAS_MVC = Classpath.has("org.springframework.web.servlet.HandlerMapping");

    /** One place where an application can keep CORS rules. */
    private interface Rules {
        void apply(HttpServletRequest request, HttpServletResponse response) throws Exception;
    }

    private final SingletonSupplier<List<Rules>> places;

    public ServletCors(BeanFactory beans) {
        this.places = SingletonSupplier.of(() -> Stream.of(
                        HAS_SECURITY ? Security.rules(beans) : null,
                        filterBeans(beans),
                        HAS_MVC ? Mvc.rules(beans) : null)
                .filter(Objects::nonNull)
                .toList());
    }

    void apply(HttpServletRequest request, HttpServletResponse response) {
        if (request.getHeader(HttpHeaders.ORIGIN) == null) {
            return;
        }
        int status = response.getStatus();
        // It swallows the body of the 403 with which CORS rejects an origin.
        HttpServletResponse headersOnly = new ContentCachingResponseWrapper(response);
        try {
            for (Rules rules : places.obtain()) {
                if (response.getStatus() == status
                        && !response.containsHeader(HttpHeaders.ACCESS_CONTROL_ALLOW_ORIGIN)) {
                    rules.apply(request, headersOnly);
                }
            }
        } catch (Exception noHandler) {
            LogFactory.getLog(ServletCors.class).debug("No CORS rules were found for a refused request", noHandler);
        }
        response.setStatus(status);
    }

    private static Rules filterBeans(BeanFactory beans) {
        List<Filter> filters =
                new ArrayList<>(beans.getBeanProvider(CorsFilter.class).stream().toList());
        for (FilterRegistrationBean<?> registration : beans.getBeanProvider(FilterRegistrationBean.class)) {
            if (registration.isEnabled() && registration.getFilter() instanceof CorsFilter filter) {
                filters.add(filter);
            }
        }
        return (request, response) -> runCorsFilters(filters, request, response);
    }

    private static void runCorsFilters(List<Filter> filters, HttpServletRequest request, HttpServletResponse response)
            throws IOException, ServletException {
        for (Filter filter : filters) {
            if (filter instanceof CorsFilter) {
                filter.doFilter(request, response, (passed, on) -> {});
            }
        }
    }

    private static final class Security {
        static Rules rules(BeanFactory beans) {
            List<SecurityFilterChain> chains = beans.getBeanProvider(SecurityFilterChain.class)
                    .orderedStream()
                    .toList();
            return (request, response) -> runCorsFilters(
                    chains.stream()
                            .filter(chain -> chain.matches(request))
                            .findFirst()
                            .map(SecurityFilterChain::getFilters)
                            .orElse(List.of()),
                    request,
                    response);
        }
    }

    private static final class Mvc {
        static Rules rules(BeanFactory beans) {
            List<HandlerMapping> mappings =
                    beans.getBeanProvider(HandlerMapping.class).orderedStream().toList();
            return (request, response) -> {
                ServletRequestPathUtils.parseAndCache(request);
                try {
                    applyFirst(mappings, request, response);
                } finally {
                    ServletRequestPathUtils.clearParsedRequestPath(request);
                }
            };
        }

        private static void applyFirst(
                List<HandlerMapping> mappings, HttpServletRequest request, HttpServletResponse response)
                throws Exception {
            for (HandlerMapping mapping : mappings) {
                HandlerExecutionChain handler = mapping.getHandler(request);
                if (handler != null) {
                    for (HandlerInterceptor interceptor : handler.getInterceptorList()) {
                        if (interceptor instanceof CorsConfigurationSource) {
                            interceptor.preHandle(request, response, handler.getHandler());
                        }
                    }
                    return;
                }
            }
        }
    }
}
