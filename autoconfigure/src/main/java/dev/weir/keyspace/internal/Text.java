package dev.weir.keyspace.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.HexFormat;

/** Names and values as text. Binary ones are escaped, since replacement characters would make them look alike. */
final class Text {

    private Text() {}

    static String of(byte[] bytes) {
        String text = new String(bytes, UTF_8);
        if (Arrays.equals(text.getBytes(UTF_8), bytes)) {
            return text;
        }
        StringBuilder escaped = new StringBuilder();
        for (byte b : bytes) {
            if (b >= ' ' && b <= '~' && b != '\\') {
                escaped.append((char) b);
            } else {
                escaped.append("\\x").append(HexFormat.of().toHexDigits(b));
            }
        }
        return escaped.toString();
    }
}
