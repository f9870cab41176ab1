package dev.weir.testing;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A loopback proxy over several real servers, with Envoy's rules: a command goes to the shard of its first key, a
 * script's other keys are not checked, and the hash has nothing to do with Cluster slots.
 */
public final class ShardingProxy implements AutoCloseable {

    private final List<TestRedis> shards;
    private final ServerSocket listener;
    private final Set<Closeable> sockets = ConcurrentHashMap.newKeySet();
    private volatile int shardsInUse;
    private volatile boolean hashTags = true;
    private volatile boolean subscriptions;

    public ShardingProxy(List<TestRedis> shards) {
        this.shards = shards;
        this.shardsInUse = shards.size();
        try {
            listener = new ServerSocket(0, 128, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Relay.spawn(this::accept);
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Spreads keys over the first few shards only. Connections stay open. */
    public void useShards(int count) {
        shardsInUse = count;
    }

    /** Hashes whole keys, as Envoy does without {@code enable_hashtagging}. */
    public void ignoreHashTags() {
        hashTags = false;
    }

    /** Passes {@code SUBSCRIBE} to the shard of its channel. */
    public void allowSubscriptions() {
        subscriptions = true;
    }

    public int shardOf(String key) {
        int open = key.indexOf('{');
        int close = key.indexOf('}', open);
        String hashed = hashTags && open >= 0 && close > open + 1 ? key.substring(open + 1, close) : key;
        return Math.floorMod(
                UUID.nameUUIDFromBytes(hashed.getBytes(StandardCharsets.ISO_8859_1))
                        .hashCode(),
                shardsInUse);
    }

    private void accept() {
        try {
            while (true) {
                Socket client = tracked(listener.accept());
                Relay.spawn(() -> serve(client));
            }
        } catch (IOException closed) {
            // The test is over.
        }
    }

    private void serve(Socket client) {
        try (client) {
            List<Socket> servers = new ArrayList<>();
            List<InputStream> replies = new ArrayList<>();
            for (TestRedis shard : shards) {
                Socket server = tracked(new Socket(
                        InetAddress.getLoopbackAddress(), shard.server().port()));
                servers.add(server);
                replies.add(new BufferedInputStream(server.getInputStream()));
            }
            InputStream commands = new BufferedInputStream(client.getInputStream());
            while (true) {
                List<String> words = Resp.readCommand(commands);
                String name = words.get(0);
                if (name.matches("HELLO|CLIENT|CLUSTER") || (name.equals("SUBSCRIBE") && !subscriptions)) {
                    words = Vendors.error("ERR unknown command '" + name + "'");
                }
                int shard = words.size() == 1 ? 0 : shardOf(words.get(Vendors.isScript(words) ? 3 : 1));
                servers.get(shard).getOutputStream().write(Resp.command(words));
                do {
                    client.getOutputStream().write(readReply(replies.get(shard)));
                } while (words.get(0).equals("SUBSCRIBE"));
            }
        } catch (IOException gone) {
            // One side has gone, so the client goes too.
        }
    }

    /** Reads one whole reply of RESP2. */
    private static byte[] readReply(InputStream in) throws IOException {
        ByteArrayOutputStream reply = new ByteArrayOutputStream();
        for (int parts = 1; parts > 0; parts--) {
            StringBuilder line = new StringBuilder();
            for (int next = 0; next != '\n'; line.append((char) next)) {
                next = in.read();
                if (next < 0) {
                    throw new EOFException();
                }
            }
            reply.write(line.toString().getBytes(StandardCharsets.ISO_8859_1));
            char type = line.charAt(0);
            int length = type == '*' || type == '$'
                    ? Integer.parseInt(line.substring(1).strip())
                    : -1;
            if (length >= 0 && type == '$') {
                reply.write(in.readNBytes(length + 2));
            } else if (length >= 0) {
                parts += length;
            }
        }
        return reply.toByteArray();
    }

    private Socket tracked(Socket socket) throws IOException {
        sockets.add(socket);
        socket.setTcpNoDelay(true);
        return socket;
    }

    @Override
    public void close() {
        Relay.closeQuietly(listener);
        sockets.forEach(Relay::closeQuietly);
    }
}
