package dev.weir.web.internal.reactive;

import dev.weir.internal.Classpath;
import dev.weir.internal.caller.Addresses;
import dev.weir.limit.internal.engine.Reply;
import dev.weir.web.internal.caller.HttpCaller;
import dev.weir.web.internal.caller.TrustedProxies;
import dev.weir.web.internal.servlet.ServletCaller;
import jakarta.servlet.http.HttpServletRequest;
import java.security.Principal;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import reactor.netty.http.server.HttpServerRequest;

/** The caller of a WebFlux request. The principal must be fetched beforehand. */
record ReactiveCaller(
        ServerWebExchange exchange,
        TrustedProxies proxies,
        @Nullable Principal principal,
        Reply reply) implements HttpCaller {

    static final boolean HAS_NETTY = Classpath.has("reactor.netty.http.server.HttpServerRequest");
    private static final boolean HAS_SERVLET = Classpath.has("jakarta.servlet.http.HttpServletRequest");

    /**
     * Behind trusted proxies it reads the server's own request, because both Reactor Netty and {@code
     * ForwardedHeaderTransformer} replace the remote address with one that the client wrote.
     */
    @Override
    public @Nullable String address() {
        ServerHttpRequest request = exchange.getRequest();
        if (proxies.isEmpty()) {
            return Addresses.of(request.getRemoteAddress());
        }
        Object own = serversOwn(request);
        if (HAS_NETTY && own instanceof HttpServerRequest netty) {
            return proxies.client(
                    Addresses.of(netty.connectionRemoteAddress()),
                    name -> netty.requestHeaders().getAll(name));
        }
        if (HAS_SERVLET && own instanceof HttpServletRequest servlet) {
            return ServletCaller.clientBehind(proxies, servlet);
        }
        return proxies.client(Addresses.of(request.getRemoteAddress()), request.getHeaders()::getOrEmpty);
    }

    private static @Nullable Object serversOwn(ServerHttpRequest request) {
        try {
            return ServerHttpRequestDecorator.getNativeRequest(request);
        } catch (IllegalArgumentException | IllegalStateException mock) {
            return null;
        }
    }

    @Override
    public String method() {
        return exchange.getRequest().getMethod().name();
    }

    @Override
    public PathContainer sentPath() {
        return exchange.getRequest().getPath().pathWithinApplication();
    }

    @Override
    public @Nullable String pathVariable(String name) {
        return exchange.getAttributeOrDefault(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE, Map.<String, String>of())
                .get(name);
    }

    @Override
    public @Nullable String header(String name) {
        return exchange.getRequest().getHeaders().getFirst(name);
    }

    @Override
    public @Nullable String param(String name) {
        return exchange.getRequest().getQueryParams().getFirst(name);
    }
}
