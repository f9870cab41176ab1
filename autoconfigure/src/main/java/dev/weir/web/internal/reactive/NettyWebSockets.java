package dev.weir.web.internal.reactive;

import java.util.concurrent.atomic.AtomicBoolean;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import reactor.netty.Connection;
import reactor.netty.http.server.HttpServerResponse;
import reactor.netty.http.websocket.WebsocketInbound;

/** On Reactor Netty, a request's filters end with the handshake, and its WebSocket lives on. */
final class NettyWebSockets {

    private NettyWebSockets() {}

    /** Runs an action when the response's WebSocket closes. Returns false if it has none that is open. */
    static boolean whenClosed(ServerHttpResponse response, Runnable action) {
        AtomicBoolean open = new AtomicBoolean();
        if (ServerHttpResponseDecorator.getNativeResponse(response) instanceof HttpServerResponse netty) {
            netty.withConnection(http -> {
                if (Connection.from(http.channel()) instanceof WebsocketInbound) {
                    open.set(true);
                    http.channel().closeFuture().addListener(closed -> action.run());
                }
            });
        }
        return open.get();
    }
}
