package dev.weir.protocols;

import java.net.URI;
import java.net.http.WebSocket;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;

/** A WebSocket client that queues the messages which it gets. */
final class TextSocket implements WebSocket.Listener, AutoCloseable {

    private final BlockingQueue<String> received = new LinkedBlockingQueue<>();
    private final StringBuilder partial = new StringBuilder();
    private final WebSocket socket;

    TextSocket(URI url, String protocol, String... headers) {
        WebSocket.Builder builder = Service.HTTP.newWebSocketBuilder();
        for (int i = 0; i < headers.length; i += 2) {
            builder.header(headers[i], headers[i + 1]);
        }
        socket = (protocol == null ? builder : builder.subprotocols(protocol))
                .buildAsync(url, this)
                .join();
    }

    @Override
    public CompletionStage<?> onText(WebSocket from, CharSequence text, boolean last) {
        partial.append(text);
        if (last) {
            received.add(partial.toString());
            partial.setLength(0);
        }
        from.request(1);
        return null;
    }

    /** Sends a message, and returns the next one that comes. */
    String ask(String message) {
        send(message);
        return next();
    }

    void send(String message) {
        socket.sendText(message, true).join();
    }

    String next() {
        return Service.await().until(received::poll, Objects::nonNull);
    }

    /** Hangs up with no closing handshake. */
    @Override
    public void close() {
        socket.abort();
    }
}
