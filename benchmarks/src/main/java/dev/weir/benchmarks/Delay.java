package dev.weir.benchmarks;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;

/** A relay on loopback that holds every reply back for a fixed time. Replies overlap, as they do on a long wire. */
final class Delay implements AutoCloseable {

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final long delayNanos;

    Delay(int redisPort, Duration delay) throws IOException {
        this.delayNanos = delay.toNanos();
        untilClosed(() -> {
            while (true) {
                relay(listener.accept(), new Socket(InetAddress.getLoopbackAddress(), redisPort));
            }
        });
    }

    int port() {
        return listener.getLocalPort();
    }

    private void relay(Socket client, Socket redis) throws IOException {
        client.setTcpNoDelay(true);
        redis.setTcpNoDelay(true);
        BlockingQueue<Chunk> replies = new LinkedBlockingQueue<>(10_000);
        untilClosed(() -> {
            try (client;
                    redis) {
                client.getInputStream().transferTo(redis.getOutputStream());
            }
        });
        untilClosed(() -> {
            InputStream in = redis.getInputStream();
            byte[] buffer = new byte[65_536];
            for (int length = in.read(buffer); length >= 0; length = in.read(buffer)) {
                replies.put(new Chunk(Arrays.copyOf(buffer, length), System.nanoTime() + delayNanos));
            }
        });
        untilClosed(() -> {
            while (true) {
                Chunk reply = replies.take();
                while (reply.dueNanos - System.nanoTime() > 0) {
                    LockSupport.parkNanos(reply.dueNanos - System.nanoTime());
                }
                client.getOutputStream().write(reply.bytes);
            }
        });
    }

    private void untilClosed(Pump pump) {
        threads.execute(() -> {
            try {
                pump.run();
            } catch (IOException | InterruptedException closed) {
                // A closed socket or relay is how each of these loops ends.
            }
        });
    }

    @Override
    public void close() throws IOException {
        listener.close();
        threads.shutdownNow();
    }

    private interface Pump {
        void run() throws IOException, InterruptedException;
    }

    private static final class Chunk {
        final byte[] bytes;
        final long dueNanos;

        Chunk(byte[] bytes, long dueNanos) {
            this.bytes = bytes;
            this.dueNanos = dueNanos;
        }
    }
}
