package dev.weir.web.internal.servlet;

import dev.weir.web.internal.HttpSupport;
import dev.weir.web.internal.caller.Handshake;
import jakarta.servlet.http.HttpServletRequest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.http.server.ServerHttpRequest;
import org.springframework.http.server.ServerHttpResponse;
import org.springframework.http.server.ServletServerHttpRequest;
import org.springframework.web.socket.CloseStatus;
import org.springframework.web.socket.WebSocketHandler;
import org.springframework.web.socket.WebSocketSession;
import org.springframework.web.socket.handler.WebSocketHandlerDecorator;
import org.springframework.web.socket.server.HandshakeInterceptor;
import org.springframework.web.socket.server.support.WebSocketHandlerMapping;
import org.springframework.web.socket.server.support.WebSocketHttpRequestHandler;
import org.springframework.web.socket.sockjs.support.SockJsHttpRequestHandler;
import org.springframework.web.socket.sockjs.transport.TransportHandlingSockJsService;

/**
 * Follows each WebSocket of Spring MVC from its handshake. The session gets a {@link Handshake}, as its own address may
 * be one that the client wrote in a forwarded header. It also keeps the handshake's {@code concurrent} permits until it
 * closes, except under SockJS, where one session may need several requests at a time.
 */
public record ServletWebSockets(Supplier<HttpSupport> http) implements BeanPostProcessor, HandshakeInterceptor {

    /** The session attribute with its {@link Socket}. */
    private static final String SOCKET = ServletWebSockets.class.getName();

    /** A client may leave right after its handshake, and then no session opens or closes. */
    private static final long LONGEST_OPENING_NANOS = TimeUnit.SECONDS.toNanos(10);

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof WebSocketHandlerMapping mapping) {
            Map.copyOf(mapping.getUrlMap()).forEach((url, handler) -> {
                if (handler.getClass() == WebSocketHttpRequestHandler.class) {
                    replace(mapping, url, (WebSocketHttpRequestHandler) handler);
                } else if (handler instanceof WebSocketHttpRequestHandler subclass) {
                    subclass.setHandshakeInterceptors(after(subclass.getHandshakeInterceptors()));
                } else if (handler instanceof SockJsHttpRequestHandler sockJs
                        && sockJs.getSockJsService() instanceof TransportHandlingSockJsService service) {
                    service.setHandshakeInterceptors(after(service.getHandshakeInterceptors()));
                }
            });
        }
        return bean;
    }

    /** Only a {@link WebSocketHandler} hears of the close, and a request handler's cannot be changed. */
    private void replace(WebSocketHandlerMapping mapping, String url, WebSocketHttpRequestHandler old) {
        WebSocketHttpRequestHandler watching =
                new WebSocketHttpRequestHandler(new Watcher(old.getWebSocketHandler()), old.getHandshakeHandler());
        watching.setHandshakeInterceptors(after(old.getHandshakeInterceptors()));
        String path = url.startsWith("/") ? url : "/" + url;
        mapping.unregisterHandler(path);
        mapping.registerHandler(path, watching);
        mapping.setUrlMap(Map.of(url, watching));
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
            ServletReply reply = ServletReply.of(own, null, http.get());
            Map<String, String> params = new HashMap<>();
            own.getParameterMap().keySet().forEach(param -> params.put(param, own.getParameter(param)));
            attributes.put(Handshake.KEY, new Handshake(reply.caller(own), request.getHeaders(), params));

            if (isWatched(handler)) {
                Socket socket = new Socket(reply);
                attributes.put(SOCKET, socket);
                reply.expectSocket(socket::isClosed);
            }
        }
        return true;
    }

    /** Spring wraps the watcher in decorators of its own. */
    private static boolean isWatched(WebSocketHandler handler) {
        return handler instanceof Watcher
                || (handler instanceof WebSocketHandlerDecorator outer && isWatched(outer.getDelegate()));
    }

    @Override
    public void afterHandshake(
            ServerHttpRequest request,
            ServerHttpResponse response,
            WebSocketHandler handler,
            @Nullable Exception failure) {}

    private static final class Socket {
        final ServletReply reply;
        final long askedNanos = System.nanoTime();
        volatile @Nullable WebSocketSession session;

        Socket(ServletReply reply) {
            this.reply = reply;
        }

        boolean isClosed() {
            WebSocketSession opened = session;
            return opened == null ? System.nanoTime() - askedNanos > LONGEST_OPENING_NANOS : !opened.isOpen();
        }
    }

    private static final class Watcher extends WebSocketHandlerDecorator {

        Watcher(WebSocketHandler handler) {
            super(handler);
        }

        @Override
        public void afterConnectionEstablished(WebSocketSession session) throws Exception {
            if (session.getAttributes().get(SOCKET) instanceof Socket socket) {
                socket.session = session;
            }
            super.afterConnectionEstablished(session);
        }

        @Override
        @SuppressWarnings("FutureReturnValueIgnored") // Nothing is left to wait for the end of a closed socket.
        public void afterConnectionClosed(WebSocketSession session, CloseStatus status) throws Exception {
            if (session.getAttributes().get(SOCKET) instanceof Socket socket) {
                socket.reply.end();
            }
            super.afterConnectionClosed(session, status);
        }
    }
}
