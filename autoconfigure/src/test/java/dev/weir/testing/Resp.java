package dev.weir.testing;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** Reads and writes a client's commands. Each character of a word stands for one byte. */
final class Resp {
    private Resp() {}

    static List<String> readCommand(InputStream in) throws IOException {
        List<String> words = new ArrayList<>();
        for (int left = readLength(in); left > 0; left--) {
            int length = readLength(in);
            words.add(new String(in.readNBytes(length), StandardCharsets.ISO_8859_1));
            in.skipNBytes(2);
        }
        return words;
    }

    static byte[] command(List<String> words) {
        StringBuilder text = new StringBuilder("*" + words.size() + "\r\n");
        words.forEach(word -> text.append('$')
                .append(word.length())
                .append("\r\n")
                .append(word)
                .append("\r\n"));
        return text.toString().getBytes(StandardCharsets.ISO_8859_1);
    }

    private static int readLength(InputStream in) throws IOException {
        int length = 0;
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                throw new EOFException();
            }
            length = Character.isDigit(next) ? 10 * length + next - '0' : length;
        }
        return length;
    }
}
