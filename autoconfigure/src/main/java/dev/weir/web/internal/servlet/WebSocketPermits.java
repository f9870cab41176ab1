package dev.weir.web.internal.servlet;

import dev.weir.web.internal.HttpReply;
import java.util.Map;
import java.util.concurrent.TimeUnit;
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

/**
 * Has a WebSocket of Spring MVC keep its handshake's {@code concurrent} permits until it closes. SockJS is left out, as
 * one of its sessions may need several requests at a time.
 */
public final class WebSocketPermits implements BeanPostProcessor, HandshakeInterceptor {

    /** The session attribute with its {@link Socket}. */
    private static final String SOCKET = WebSocketPermits.class.getName();

    /** A client may leave right after its handshake, and then no session opens or closes. */
    private static final long LONGEST_OPENING_NANOS = TimeUnit.SECONDS.toNanos(10);

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof WebSocketHandlerMapping mapping) {
            Map.copyOf(mapping.getUrlMap()).forEach((url, handler) -> {
                if (handler.getClass() == WebSocketHttpRequestHandler.class) {
                    replace(mapping, url, (WebSocketHttpRequestHandler) handler);
                }
            });
        }
        return bean;
    }

    /** Only a {@link WebSocketHandler} hears of the close, and a request handler's cannot be changed. */
    private void replace(WebSocketHandlerMapping mapping, String url, WebSocketHttpRequestHandler old) {
        WebSocketHttpRequestHandler watching =
                new WebSocketHttpRequestHandler(new Watcher(old.getWebSocketHandler()), old.getHandshakeHandler());
        watching.setHandshakeInterceptors(Stream.concat(old.getHandshakeInterceptors().stream(), Stream.of(this))
                .toList());
        String path = url.startsWith("/") ? url : "/" + url;
        mapping.unregisterHandler(path);
        mapping.registerHandler(path, watching);
        mapping.setUrlMap(Map.of(url, watching));
    }

    @Override
    public boolean beforeHandshake(
            ServerHttpRequest request,
            ServerHttpResponse response,
            WebSocketHandler handler,
            Map<String, Object> attributes) {
        if (request instanceof ServletServerHttpRequest servlet
                && servlet.getServletRequest().getAttribute(HttpReply.ATTRIBUTE) instanceof ServletReply reply) {
            Socket socket = new Socket(reply);
            attributes.put(SOCKET, socket);
            reply.expectSocket(socket::isClosed);
        }
        return true;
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
