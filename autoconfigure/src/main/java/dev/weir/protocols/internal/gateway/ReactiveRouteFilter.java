package dev.weir.protocols.internal.gateway;

import dev.weir.internal.caller.CallerView;
import dev.weir.web.internal.Checkpoint;
import dev.weir.web.internal.HttpSupport;
import dev.weir.web.internal.reactive.ReactiveReply;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.core.Ordered;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Applies {@code routes} in Gateway on WebFlux. Weir's web filter answers a refusal, and sees the response end. */
public record ReactiveRouteFilter(HttpSupport http) implements GlobalFilter, Ordered {

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
        if (!http.rules().anyAt(Checkpoint.ROUTE)) {
            return chain.filter(exchange);
        }
        Route route = exchange.getRequiredAttribute(ServerWebExchangeUtils.GATEWAY_ROUTE_ATTR);
        ReactiveReply reply = ReactiveReply.of(exchange, http);
        // The exchange may have headers by now that the web filter's did not.
        CallerView anonymous = http.callers()
                .withoutIdentity(reply.caller(exchange, null))
                .with(ServerWebExchangeUtils.getUriTemplateVariables(exchange));
        return reply.admit(Checkpoint.ROUTE, route.getId(), exchange, anonymous)
                .then(Mono.defer(() -> chain.filter(exchange)));
    }

    /** After global filters that authenticate, and before a route's own, so that a retry is not charged again. */
    @Override
    public int getOrder() {
        return 0;
    }
}
