package dev.weir.web.internal.reactive;

import dev.weir.web.internal.caller.RequestView;
import dev.weir.web.internal.caller.TrustedProxies;
import dev.weir.web.internal.servlet.ServletRequestView;
import jakarta.servlet.http.HttpServletRequest;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.security.Principal;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.util.ClassUtils;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import reactor.netty.http.server.HttpServerRequest;

/** A WebFlux request, for {@link HttpCaller}. The principal must be fetched beforehand. */
record ReactiveRequestView(
        ServerWebExchange exchange,
        TrustedProxies proxies,
        @Nullable Principal principal) implements RequestView {

    private static final boolean HAS_NETTY = isPresent("reactor.netty.http.server.HttpServerRequest");
    private static final boolean HAS_SERVLET = isPresent("jakarta.servlet.http.HttpServletRequest");

    /**
     * Behind trusted proxies it reads the server's own request, because both Reactor Netty and {@code
     * ForwardedHeaderTransformer} replace the remote address with one that the client wrote.
     */
    @Override
    public @Nullable String clientAddress() {
        ServerHttpRequest request = exchange.getRequest();
        if (proxies.isEmpty()) {
            return text(request.getRemoteAddress());
        }
        Object own = serversOwn(request);
        if (HAS_NETTY && own instanceof HttpServerRequest netty) {
            return proxies.client(
                    text(netty.connectionRemoteAddress()),
                    name -> netty.requestHeaders().getAll(name));
        }
        if (HAS_SERVLET && own instanceof HttpServletRequest servlet) {
            return ServletRequestView.clientBehind(proxies, servlet);
        }
        return proxies.client(text(request.getRemoteAddress()), request.getHeaders()::getOrEmpty);
    }

    private static @Nullable Object serversOwn(ServerHttpRequest request) {
        try {
            return ServerHttpRequestDecorator.getNativeRequest(request);
        } catch (IllegalArgumentException | IllegalStateException mock) {
            return null;
        }
    }

    private static @Nullable String text(@Nullable SocketAddress address) {
        if (!(address instanceof InetSocketAddress inet)) {
            return null;
        }
        return inet.isUnresolved() ? inet.getHostString() : inet.getAddress().getHostAddress();
    }

    @Override
    public String method() {
        return exchange.getRequest().getMethod().name();
    }

    @Override
    public PathContainer path() {
        return exchange.getRequest().getPath().pathWithinApplication();
    }

    @Override
    public @Nullable Map<String, String> pathVariables() {
        return exchange.getAttribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE);
    }

    @Override
    public @Nullable String header(String name) {
        return exchange.getRequest().getHeaders().getFirst(name);
    }

    @Override
    public @Nullable String param(String name) {
        return exchange.getRequest().getQueryParams().getFirst(name);
    }

    private static boolean isPresent(String className) {
        return ClassUtils.isPresent(className, ReactiveRequestView.class.getClassLoader());
    }
}
