package dev.weir.actuate.internal.console;

import dev.weir.actuate.internal.WeirEndpoint;
import dev.weir.internal.config.Settings;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.web.annotation.EndpointWebExtension;
import org.springframework.security.web.server.csrf.CsrfToken;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** The console on WebFlux. */
@EndpointWebExtension(endpoint = WeirEndpoint.class)
public final class ReactiveConsole extends Console {

    /** The class is loaded only if the attribute is there, as Spring Security may be absent. */
    private static final String CSRF_ATTRIBUTE = "org.springframework.security.web.server.csrf.CsrfToken";

    public ReactiveConsole(Settings settings) {
        super(settings);
    }

    /** {@code GET /} by a browser. Spring Security puts the exchange in the subscriber's context. */
    @ReadOperation(produces = "text/html")
    public Mono<String> page() {
        return Mono.deferContextual(
                        context -> Mono.justOrEmpty(context.<ServerWebExchange>getOrEmpty(ServerWebExchange.class)))
                .flatMap(exchange -> exchange.<Mono<Object>>getAttributeOrDefault(CSRF_ATTRIBUTE, Mono.empty()))
                .map(csrf -> page(((CsrfToken) csrf).getHeaderName(), ((CsrfToken) csrf).getToken()))
                .switchIfEmpty(Mono.fromSupplier(() -> page("", "")));
    }
}
