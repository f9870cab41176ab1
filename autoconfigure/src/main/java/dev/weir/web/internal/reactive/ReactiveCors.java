package dev.weir.web.internal.reactive;

import dev.weir.internal.Classpath;
import java.util.Objects;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.web.cors.reactive.CorsWebFilter;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Applies the application's own CORS rules to a request that was refused before it reached them, so that a page on
 * another origin can read the refusal.
 *
 * <p>It looks where the request would have gone, in this order: Spring Security's {@code cors(…)}, a {@link
 * CorsWebFilter} bean, and WebFlux's {@code addCorsMappings} and {@code @CrossOrigin}. It cannot find a CORS filter of
 * the application's own, which must therefore have an order below Weir's -101.
 */
public record ReactiveCors(BeanFactory beans) {

    private static final boolean HAS_SECURITY =
            Classpath.has("org.springframework.security.web.server.SecurityWebFilterChain");

    Mono<Void> apply(ServerWebExchange exchange) {
        if (exchange.getRequest().getHeaders().getOrigin() == null) {
            return Mono.empty();
        }
        ServerHttpResponse response = exchange.getResponse();
        HttpStatusCode status = response.getStatusCode();
        Mono<?> security = HAS_SECURITY ? Security.apply(beans, exchange) : Mono.empty();
        Mono<?> filters = runCorsFilters(all(beans, CorsWebFilter.class), exchange);
        // A mapping applies its CORS rules when it finds the handler.
        Mono<?> mappings = all(beans, HandlerMapping.class)
                .concatMap(mapping -> mapping.getHandler(exchange))
                .next();
        return Flux.just(security, filters, mappings)
                .concatMap(rules -> Objects.equals(response.getStatusCode(), status)
                                && response.getHeaders().getAccessControlAllowOrigin() == null
                        ? rules
                        : Mono.empty())
                .doOnError(noHandler -> LogFactory.getLog(ReactiveCors.class)
                        .debug("No CORS rules were found for a refused request", noHandler))
                .onErrorComplete()
                .then(Mono.fromRunnable(() -> response.setStatusCode(status))); // CORS rejects an origin with a 403.
    }

    private static <T> Flux<T> all(BeanFactory beans, Class<T> type) {
        return Flux.fromStream(() -> beans.getBeanProvider(type).orderedStream());
    }

    private static Mono<Void> runCorsFilters(Flux<? extends WebFilter> filters, ServerWebExchange exchange) {
        return filters.filter(CorsWebFilter.class::isInstance)
                .concatMap(filter -> filter.filter(exchange, passedOn -> Mono.empty()))
                .then();
    }

    private static final class Security {
        static Mono<?> apply(BeanFactory beans, ServerWebExchange exchange) {
            return all(beans, SecurityWebFilterChain.class)
                    .filterWhen(chain -> chain.matches(exchange), 1)
                    .next()
                    .flatMap(chain -> runCorsFilters(chain.getWebFilters(), exchange));
        }
    }
}
