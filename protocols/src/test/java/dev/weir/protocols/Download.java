package dev.weir.protocols;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A GET on a socket of its own, which closing resets, as a client that hangs up does. */
final class Download implements AutoCloseable {

    private final Socket socket;

    Download(URI url, String... headerLines) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), url.getPort());
        socket.setSoLinger(true, 0);
        String headers = Stream.of(headerLines).map(line -> line + "\r\n").collect(Collectors.joining());
        socket.getOutputStream()
                .write(("GET " + url.getPath() + " HTTP/1.1\r\nHost: test\r\n" + headers + "\r\n")
                        .getBytes(StandardCharsets.UTF_8));
    }

    void readUntil(String text) throws IOException {
        StringBuilder read = new StringBuilder();
        while (read.indexOf(text) < 0) {
            int next = socket.getInputStream().read();
            assertThat(next).as("The response ended after %s", read).isNotNegative();
            read.append((char) next);
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
