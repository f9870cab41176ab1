package dev.weir.protocols.benchmark;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import org.springframework.util.Assert;

/** The clients and the backend of a gateway, on one thread, so that they take little of the machine. */
final class Traffic implements AutoCloseable {

    private static final int CUSTOMERS = 1000;
    private static final String BODY = "{\"order\":7}";
    private static final String RESPONSE =
            "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: " + BODY.length() + "\r\n\r\n" + BODY;

    /** One connection, and what has come of its next message. */
    private record Peer(boolean isClient, StringBuilder read) {}

    private final Selector selector = Selector.open();
    private final ServerSocketChannel backend = ServerSocketChannel.open();
    private final ByteBuffer buffer = ByteBuffer.allocate(8192);
    private long sent;
    private int openClients;

    Traffic() throws IOException {
        backend.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 1000)
                .configureBlocking(false)
                .register(selector, SelectionKey.OP_ACCEPT);
    }

    int backendPort() {
        return backend.socket().getLocalPort();
    }

    /** Returns the responses a second. Each client sends its next request once it has an answer, which must be a 200 with the header. */
    double load(int port, int connections, Duration time, String header) throws IOException {
        for (openClients = 0; openClients < connections; openClients++) {
            request(register(SocketChannel.open(new InetSocketAddress(InetAddress.getLoopbackAddress(), port)), true));
        }
        long before = sent - connections;
        long start = System.nanoTime();
        while (openClients > 0) {
            selector.select();
            boolean more = System.nanoTime() - start < time.toNanos();
            for (SelectionKey key : selector.selectedKeys()) {
                if (key.isAcceptable()) {
                    register(backend.accept(), false);
                } else {
                    read((SocketChannel) key.channel(), (Peer) key.attachment(), more, header);
                }
            }
            selector.selectedKeys().clear();
        }
        return (sent - before) * 1e9 / (System.nanoTime() - start);
    }

    private void read(SocketChannel channel, Peer peer, boolean more, String header) throws IOException {
        if (channel.read(buffer.clear()) < 0) {
            Assert.state(!peer.isClient(), () -> "The gateway hung up after " + peer.read());
            channel.close();
            return;
        }
        String message = peer.read()
                .append(new String(buffer.array(), 0, buffer.position(), StandardCharsets.ISO_8859_1))
                .toString();
        Assert.state(!peer.isClient() || message.startsWith("HTTP/1.1 200"), message);
        if (!message.endsWith(peer.isClient() ? BODY : "\r\n\r\n")) {
            return;
        }
        peer.read().setLength(0);
        if (!peer.isClient()) {
            write(channel, RESPONSE);
            return;
        }
        Assert.state(message.contains(header) && !message.contains("Remaining: -1"), message);
        if (more) {
            request(channel);
        } else {
            channel.close();
            openClients--;
        }
    }

    private void request(SocketChannel channel) throws IOException {
        write(channel, "GET /orders/7 HTTP/1.1\r\nHost: gateway\r\nX-Customer: c" + sent++ % CUSTOMERS + "\r\n\r\n");
    }

    private static void write(SocketChannel channel, String message) throws IOException {
        channel.write(StandardCharsets.ISO_8859_1.encode(message));
    }

    private SocketChannel register(SocketChannel channel, boolean isClient) throws IOException {
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true)
                .configureBlocking(false)
                .register(selector, SelectionKey.OP_READ, new Peer(isClient, new StringBuilder()));
        return channel;
    }

    @Override
    public void close() throws IOException {
        for (SelectionKey key : selector.keys()) {
            key.channel().close();
        }
        selector.close();
    }
}
