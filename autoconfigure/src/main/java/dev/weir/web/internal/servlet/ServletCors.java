package dev.weir.web.internal.servlet;

import dev.weir.internal.Classpath;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.http.HttpHeaders;
import org.springframework.security.web.SecurityFilterChain;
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
public record ServletCors(BeanFactory beans) {

    private static final boolean HAS_SECURITY = Classpath.has("org.springframework.security.web.SecurityFilterChain");
    private static final boolean HAS_MVC = Classpath.has("org.springframework.web.servlet.HandlerMapping");

    void apply(HttpServletRequest request, HttpServletResponse response) {
        if (request.getHeader(HttpHeaders.ORIGIN) == null) {
            return;
        }
        int status = response.getStatus();
        // It swallows the body of the 403 with which CORS rejects an origin.
        HttpServletResponse headersOnly = new ContentCachingResponseWrapper(response);
        try {
            for (Filter filter : filtersFor(request)) {
                if (filter instanceof CorsFilter && isUndecided(response, status)) {
                    filter.doFilter(request, headersOnly, (passed, on) -> {});
                }
            }
            if (HAS_MVC && isUndecided(response, status)) {
                Mvc.apply(beans, request, headersOnly);
            }
        } catch (Exception noHandler) {
            LogFactory.getLog(ServletCors.class).debug("No CORS rules were found for a refused request", noHandler);
        }
        response.setStatus(status);
    }

    private static boolean isUndecided(HttpServletResponse response, int status) {
        return response.getStatus() == status && !response.containsHeader(HttpHeaders.ACCESS_CONTROL_ALLOW_ORIGIN);
    }

    private List<Filter> filtersFor(HttpServletRequest request) {
        List<Filter> filters = new ArrayList<>(HAS_SECURITY ? Security.filtersFor(beans, request) : List.of());
        beans.getBeanProvider(CorsFilter.class).forEach(filters::add);
        for (FilterRegistrationBean<?> registration : beans.getBeanProvider(FilterRegistrationBean.class)) {
            if (registration.isEnabled() && registration.getFilter() instanceof CorsFilter filter) {
                filters.add(filter);
            }
        }
        return filters;
    }

    private static final class Security {
        static List<Filter> filtersFor(BeanFactory beans, HttpServletRequest request) {
            return beans.getBeanProvider(SecurityFilterChain.class)
                    .orderedStream()
                    .filter(chain -> chain.matches(request))
                    .findFirst()
                    .map(SecurityFilterChain::getFilters)
                    .orElse(List.of());
        }
    }

    private static final class Mvc {
        static void apply(BeanFactory beans, HttpServletRequest request, HttpServletResponse response)
                throws Exception {
            ServletRequestPathUtils.parseAndCache(request);
            try {
                applyFirst(beans, request, response);
            } finally {
                ServletRequestPathUtils.clearParsedRequestPath(request);
            }
        }

        private static void applyFirst(BeanFactory beans, HttpServletRequest request, HttpServletResponse response)
                throws Exception {
            for (HandlerMapping mapping :
                    beans.getBeanProvider(HandlerMapping.class).orderedStream().toList()) {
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
