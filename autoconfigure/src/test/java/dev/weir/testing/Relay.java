package dev.weir.testing;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** A loopback TCP relay in front of one Redis server, which plays a bad network. */
public final class Relay implements AutoCloseable {

    private final int target;
    private final ServerSocket listener;
    private final Set<Link> links = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean dropNextReply = new AtomicBoolean();
    private final AtomicInteger droppedReplies = new AtomicInteger();
    private volatile Duration delay = Duration.ZERO;
    private volatile boolean cut;
    private boolean frozen;

    private Relay(int target) throws IOException {
        this.target = target;
        listener = new ServerSocket(0, 128, InetAddress.getLoopbackAddress());
        spawn(this::accept);
    }

    public static Relay to(TestRedis redis) {
        if (redis.isCluster()) {
            throw new IllegalArgumentException("Clients would bypass a relay to a Cluster: freeze or kill a Server");
        }
        try {
            return new Relay(redis.server().port());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns the {@code name=value} pairs that point Boot at this relay. */
    public String[] properties() {
        return TestRedis.properties(port());
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Holds all bytes, in both directions, until {@link #restore()}. Connections stay open. */
    public synchronized void freeze() {
        frozen = true;
    }

    /** Closes every connection, and each new one until {@link #restore()}. Held bytes are lost. */
    public void cut() {
        cut = true;
        links.forEach(Link::close);
    }

    /** Lets the next script that succeeds run, but closes its connection in place of the reply. */
    public void dropNextReply() {
        dropNextReply.set(true);
    }

    public int droppedReplies() {
        return droppedReplies.get();
    }

    /** Delays each reply. */
    public void delay(Duration delay) {
        this.delay = delay;
    }

    /** Ends a freeze, a cut and a delay. */
    public synchronized void restore() {
        frozen = false;
        cut = false;
        delay = Duration.ZERO;
        notifyAll();
    }

    /** Returns the number of open connections. */
    public int connections() {
        return links.size();
    }

    private void accept() {
        while (!listener.isClosed()) {
            try {
                Link link = new Link(listener.accept());
                links.add(link);
                link.open();
            } catch (IOException e) {
                return;
            }
        }
    }

    private synchronized void awaitThaw() throws InterruptedException {
        while (frozen) {
            wait();
        }
    }

    private static void spawn(Runnable task) {
        Thread thread = new Thread(task, "relay");
        thread.setDaemon(true);
        thread.start();
    }

    private static void closeQuietly(Closeable socket) {
        try {
            socket.close();
        } catch (IOException e) {
            // It is closed either way.
        }
    }

    @Override
    public void close() {
        closeQuietly(listener);
        cut();
        restore();
    }

    private final class Link {

        private final Socket client;
        private final Socket server = new Socket();
        private volatile boolean scriptSent;

        Link(Socket client) {
            this.client = client;
        }

        void open() {
            try {
                if (cut) {
                    throw new IOException("cut");
                }
                server.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), target));
                server.setTcpNoDelay(true);
                client.setTcpNoDelay(true);
                spawn(() -> pump(client, server));
                spawn(() -> pump(server, client));
            } catch (IOException e) {
                close();
            }
        }

        private void pump(Socket from, Socket to) {
            byte[] buffer = new byte[16 * 1024];
            try {
                for (int n = from.getInputStream().read(buffer);
                        n >= 0;
                        n = from.getInputStream().read(buffer)) {
                    awaitThaw();
                    if (dropNextReply.get() && drops(from, new String(buffer, 0, n, StandardCharsets.ISO_8859_1))) {
                        break;
                    }
                    if (from == server && !delay.isZero()) {
                        Thread.sleep(delay.toMillis());
                    }
                    to.getOutputStream().write(buffer, 0, n);
                }
            } catch (IOException | InterruptedException e) {
                // One side has gone, so the other goes too.
            }
            close();
        }

        private boolean drops(Socket from, String bytes) {
            if (from == client) {
                if (bytes.contains("\r\nEVAL")) {
                    scriptSent = true;
                }
                return false;
            }
            boolean isScriptReply =
                    scriptSent && !bytes.replace("+PONG\r\n", "").matches("(?s)|-.*");
            if (isScriptReply && dropNextReply.compareAndSet(true, false)) {
                droppedReplies.incrementAndGet();
                return true;
            }
            return false;
        }

        void close() {
            closeQuietly(client);
            closeQuietly(server);
            links.remove(this);
        }
    }
}
