package dev.weir.testing;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;

/** A loopback TCP relay in front of one Redis server, which plays a bad network or a hosted service's rule. */
public final class Relay implements AutoCloseable {

    private final int target;
    private final ServerSocket listener;
    private final Set<Link> links = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean dropNextReply = new AtomicBoolean();
    private final AtomicInteger droppedReplies = new AtomicInteger();
    private volatile Duration delay = Duration.ZERO;
    private volatile UnaryOperator<List<String>> rule = UnaryOperator.identity();
    private volatile long nanosPerByte;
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

    /** Replaces each command from now on by what the rule makes of its words, whose characters stand for bytes. */
    public Relay rewrite(UnaryOperator<List<String>> rule) {
        this.rule = rule;
        return this;
    }

    /** Delays each reply, as a long line does: replies do not wait for one another. */
    public void delay(Duration delay) {
        this.delay = delay;
    }

    /** Limits the replies on each connection to about this many megabytes a second. */
    public void narrow(int megabytesPerSecond) {
        nanosPerByte = 1000 / megabytesPerSecond;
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

    static void spawn(Runnable task) {
        Thread thread = new Thread(task, "relay");
        thread.setDaemon(true);
        thread.start();
    }

    static void closeQuietly(Closeable socket) {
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

    @SuppressWarnings("ArrayRecordComponent")
    private record Reply(byte[] bytes, long dueNanos) {}

    private interface Pump {
        void run() throws IOException, InterruptedException;
    }

    private final class Link {

        private final Socket client;
        private final Socket server = new Socket();
        private final BlockingQueue<Reply> replies = new LinkedBlockingQueue<>(1000);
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
                pump(this::sendCommands);
                pump(this::readReplies);
                pump(this::sendReplies);
            } catch (IOException e) {
                close();
            }
        }

        private void pump(Pump pump) {
            spawn(() -> {
                try {
                    pump.run();
                } catch (IOException | InterruptedException e) {
                    // One side has gone, so the other goes too.
                }
                close();
            });
        }

        private void sendCommands() throws IOException, InterruptedException {
            InputStream in = new BufferedInputStream(client.getInputStream());
            while (true) {
                List<String> asked = Resp.readCommand(in);
                awaitThaw();
                List<String> words = rule.apply(asked);
                if (dropNextReply.get() && words.get(0).startsWith("EVAL")) {
                    scriptSent = true;
                }
                server.getOutputStream().write(Resp.command(words));
            }
        }

        private void readReplies() throws IOException, InterruptedException {
            byte[] buffer = new byte[64 * 1024];
            for (int n = server.getInputStream().read(buffer);
                    n >= 0;
                    n = server.getInputStream().read(buffer)) {
                awaitThaw();
                if (dropNextReply.get() && drops(new String(buffer, 0, n, StandardCharsets.ISO_8859_1))) {
                    break;
                }
                replies.put(new Reply(Arrays.copyOf(buffer, n), System.nanoTime() + delay.toNanos()));
            }
        }

        private void sendReplies() throws IOException, InterruptedException {
            while (!client.isClosed()) {
                Reply reply = replies.poll(100, TimeUnit.MILLISECONDS);
                if (reply != null) {
                    TimeUnit.NANOSECONDS.sleep(reply.dueNanos - System.nanoTime());
                    TimeUnit.NANOSECONDS.sleep(nanosPerByte * reply.bytes.length);
                    client.getOutputStream().write(reply.bytes);
                }
            }
        }

        /** Weir's scripts answer with a table. Its heartbeats, probes and polls get a status, a number or nothing. */
        private boolean drops(String bytes) {
            boolean isScriptReply = scriptSent && bytes.matches("(?s)(\\+PONG\r\n|:\\d+\r\n|\\$-1\r\n|_\r\n)*\\*.*");
            if (isScriptReply && dropNextReply.compareAndSet(true, false)) {
                droppedReplies.incrementAndGet();
                return true;
            }
            return false;
        }

        void close() {
            replies.clear();
            closeQuietly(client);
            closeQuietly(server);
            links.remove(this);
        }
    }
}
