package dev.weir.web.internal.servlet;

import dev.weir.web.internal.HttpSupport;
import dev.weir.web.internal.caller.Handshake;
import jakarta.servlet.http.HttpServletRequest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.http.server.ServerHttpRequest;
import org.springframework.http.server.ServerHttpResponse;
import org.springframework.http.server.ServletServerHttpRequest;
import org.springframework.web.socket.WebSocketHandler;
import org.springframework.web.socket.server.HandshakeInterceptor;
import org.springframework.web.socket.server.support.WebSocketHandlerMapping;
import org.springframework.web.socket.server.support.WebSocketHttpRequestHandler;
import org.springframework.web.socket.sockjs.support.SockJsHttpRequestHandler;
import org.springframework.web.socket.sockjs.transport.TransportHandlingSockJsService;

/**
 * Keeps a {@link Handshake} in each WebSocket session of Spring MVC. The session's own address may be one that the
 * client wrote in a forwarded header.
 */
public record ServletHandshakes(Supplier<HttpSupport> http) implements BeanPostProcessor, HandshakeInterceptor {

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof WebSocketHandlerMapping mapping) {
            for (Object handler : mapping.getUrlMap().values()) {
                if (handler instanceof WebSocketHttpRequestHandler plain) {
                    plain.setHandshakeInterceptors(after(plain.getHandshakeInterceptors()));
                } else if (handler instanceof SockJsHttpRequestHandler sockJs
                        && sockJs.getSockJsService() instanceof TransportHandlingSockJsService service) {
                    service.setHandshakeInterceptors(after(service.getHandshakeInterceptors()));
                }
            }
        }
        return bean;
    }

    private List<HandshakeInterceptor> after(List<HandshakeInterceptor> others) {
        return Stream.concat(others.stream(), Stream.of(this)).toList();
    }

    @Override
    public boolean beforeHandshake(
            ServerHttpRequest request,
            ServerHttpResponse response,
            WebSocketHandler handler,
            Map<String, Object> attributes) {
        if (request instanceof ServletServerHttpRequest servlet) {
            HttpServletRequest own = servlet.getServletRequest();
            Map<String, String> params = new HashMap<>();
            own.getParameterMap().keySet().forEach(param -> params.put(param, own.getParameter(param)));
            attributes.put(
                    Handshake.KEY,
                    new Handshake(ServletReply.of(own, null, http.get()).caller(own), request.getHeaders(), params));
        }
        return true;
    }

    @Override
    public void afterHandshake(
            ServerHttpRequest request,
            ServerHttpResponse response,
            WebSocketHandler handler,
            @Nullable Exception failure) {}
}
