package dev.weir.web.internal.reactive;

import dev.weir.internal.Classpath;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.util.function.SingletonSupplier;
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
public final class ReactiveCors {

    private static final boolean HAS_SECURITY =
            Classpath.has("org.springframework.security.web.server.SecurityWebFilterChain");

    private final SingletonSupplier<List<Function<ServerWebExchange, Mono<?>>>> places;

    public ReactiveCors(BeanFactory beans) {
        this.places = SingletonSupplier.of(() -> {
            List<CorsWebFilter> filters =
                    beans.getBeanProvider(CorsWebFilter.class).orderedStream().toList();
            List<HandlerMapping> mappings =
                    beans.getBeanProvider(HandlerMapping.class).orderedStream().toList();
            return List.of(
                    HAS_SECURITY ? Security.rules(beans) : exchange -> Mono.empty(),
                    exchange -> runCorsFilters(Flux.fromIterable(filters), exchange),
                    // A mapping applies its CORS rules when it finds the handler.
                    exchange -> Flux.fromIterable(mappings)
                            .concatMap(mapping -> mapping.getHandler(exchange))
                            .next());
        });
    }

    Mono<Void> apply(ServerWebExchange exchange) {
        if (exchange.getRequest().getHeaders().getOrigin() == null) {
            return Mono.empty();
        }
        ServerHttpResponse response = exchange.getResponse();
        HttpStatusCode status = response.getStatusCode();
        return Flux.fromIterable(places.obtain())
                .concatMap(rules -> Objects.equals(response.getStatusCode(), status)
                                && response.getHeaders().getAccessControlAllowOrigin() == null
                        ? rules.apply(exchange)
                        : Mono.empty())
                .doOnError(noHandler -> LogFactory.getLog(ReactiveCors.class)
                        .debug("No CORS rules were found for a refused request", noHandler))
                .onErrorComplete()
                .then(Mono.fromRunnable(() -> response.setStatusCode(status))); // CORS rejects an origin with a 403.
    }

    private static Mono<Void> runCorsFilters(Flux<? extends WebFilter> filters, ServerWebExchange exchange) {
        return filters.filter(CorsWebFilter.class::isInstance)
                .concatMap(filter -> filter.filter(exchange, passedOn -> Mono.empty()))
                .then();
    }

    private static final class Security {
        static Function<ServerWebExchange, Mono<?>> rules(BeanFactory beans) {
            List<SecurityWebFilterChain> chains = beans.getBeanProvider(SecurityWebFilterChain.class)
                    .orderedStream()
                    .toList();
            return exchange -> Flux.fromIterable(chains)
                    .filterWhen(chain -> chain.matches(exchange), 1)
                    .next()
                    .flatMap(chain -> runCorsFilters(chain.getWebFilters(), exchange));
        }
    }
}
